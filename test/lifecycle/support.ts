import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { governed, write } from '../support/scratch.ts';

/** Declares hooks in a scratch home. An entry's `source` is written beside the config as its `path`. */
export function declare(scratch, hooks, more = {}) {
  const file = join(scratch.state, 'config.json');
  const entries = hooks.map(({ source, ...entry }) => {
    if (source === undefined) return entry;
    write(join(scratch.state, `${entry.name}.mjs`), source);
    return { path: `${entry.name}.mjs`, ...entry };
  });
  let config = {};
  try {
    config = JSON.parse(readFileSync(file, 'utf8'));
  } catch {}
  write(file, { ...config, hooks: entries, ...more });
  return scratch;
}

export const hooked = async (hooks, mode = 'enforce', policy = undefined) =>
  declare(await governed(mode, policy), hooks);

export const answering = (name, point, answer) => ({
  name,
  source: `export const ${point} = () => (${JSON.stringify(answer)});`,
});

/** The `hooks.*` events in the ledger, oldest first. */
export const recorded = async (scratch) =>
  (await scratch.log('--source', 'operator', '--effect', 'hooks.*')).flatMap(({ effects }) => effects);

export const HOLD = 'default: allow\nrules: [{ id: hold, tools: [Bash], verdict: review }]';
