import { read } from 'node:fs';
import { MAX_INPUT_BYTES } from '../src/gate/hook-input.ts';

/** Standard input, read directly: setting up `process.stdin` would cost each call 1.5 ms. */
export class Stdin {
  /** While this holds the process cannot exit, since Node waits for the thread that reads. */
  waiting = false;

  /** Past the limit only the end is kept, which holds the id that the gap is filed under. */
  async readAll(): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let tail: Buffer[] = [];
    const buffer = Buffer.allocUnsafe(256 * 1024);
    for (let size = 0; size <= 8 * MAX_INPUT_BYTES; ) {
      const chunk = Buffer.from(buffer.subarray(0, await this.#read(buffer)));
      if (chunk.length === 0) break;
      if (size <= MAX_INPUT_BYTES) chunks.push(chunk);
      else tail = [...tail.slice(-1), chunk];
      size += chunk.length;
    }
    return Buffer.concat([...chunks, ...tail]);
  }

  #read(buffer: Buffer): Promise<number> {
    return new Promise((resolve, reject) => {
      this.waiting = true;
      read(0, buffer, 0, buffer.length, null, (error, length) => {
        this.waiting = false;
        if (error?.code === 'EAGAIN') setTimeout(() => resolve(this.#read(buffer)), 1);
        else if (error) reject(error);
        else resolve(length);
      });
    });
  }
}
