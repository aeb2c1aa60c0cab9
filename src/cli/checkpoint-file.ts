import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { readText } from './files.ts';

export interface CheckpointFile {
  file: string;
  note: string;
  /** Whether this user could have replaced it where it lies. Whoever holds the key can sign a new one. */
  rewritable: boolean;
}

export function readCheckpointFile(file: string): CheckpointFile {
  const note = readText(file, 65_536);
  const path = realpathSync(file);
  return { file, note, rewritable: [path, dirname(path)].some(isOursToChange) };
}

function isOursToChange(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return statSync(path).uid === process.getuid?.();
  }
}

export function describeCustody({ rewritable }: CheckpointFile): string {
  return rewritable
    ? 'This user could have rewritten it where it lies, so it is only as good as its custody.'
    : 'This user cannot rewrite it where it lies.';
}
