/** What a command asks of the person who runs it. */
import { closeSync, openSync, readSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { Failure } from '../base/failure.ts';
import { note } from './output.ts';

/** A key comes on standard input, since an argument shows in the list of processes. */
export async function readKey(): Promise<string> {
  if (process.stdin.isTTY) note('Paste the key, then press Enter and Ctrl-D.');
  const key = (await text(process.stdin)).trim();
  if (key) return key;
  throw new Failure('bad_input', 'Standard input held no key. Pipe the key in.');
}

/** Fails unless the answer is yes. It asks the terminal itself, since standard input may have carried a key. */
export function confirm(question: string): void {
  let terminal: number;
  try {
    terminal = openSync(process.platform === 'win32' ? '\\\\.\\CONIN$' : '/dev/tty', 'r');
  } catch (error) {
    throw new Failure('refused', 'There is no terminal to confirm on, so nothing was done. Add --yes.', error);
  }
  process.stderr.write(`${question} [y/N] `);
  const line = Buffer.alloc(1024);
  const answer = line.toString('utf8', 0, readSync(terminal, line));
  closeSync(terminal);
  if (!/^y(es)?$/i.test(answer.trim())) throw new Failure('refused', 'Not confirmed, so nothing was done.');
}
