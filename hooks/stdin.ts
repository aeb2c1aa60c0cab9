import { read } from 'node:fs';

/** Standard input, read directly: setting up `process.stdin` would cost each call 1.5 ms. */
export class Stdin {
  /** While this holds the process cannot exit, since Node waits for the thread that reads. */
  waiting = false;

  async *chunks(): AsyncGenerator<Buffer> {
    const buffer = Buffer.allocUnsafe(256 * 1024);
    for (let length = await this.#read(buffer); length > 0; length = await this.#read(buffer)) {
      yield Buffer.from(buffer.subarray(0, length));
    }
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
