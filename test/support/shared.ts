/** Material that is not ours to redistribute lies beside the checkout. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { needs, ROOT } from './scratch.ts';

export const VECTORS = join(ROOT, '..', 'shared', 'loopgrid-v0.8', 'vectors');
export const withVectors = needs(existsSync(VECTORS), '../shared');

export function jsonLines(path: string) {
  return readFileSync(path, 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
