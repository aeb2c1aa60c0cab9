/** One home folder is one instance. Which undeclared projects it takes is its scope. */
import { closeSync, constants, lstatSync, openSync, readSync } from 'node:fs';
import type { Config } from './config.ts';

const SCOPES = ['open', 'addressed', 'locked'] as const;
const TOKEN = 'instance:';
const MARKER_BYTES = 4096;

export interface Instance {
  name: string | null;
  scope: (typeof SCOPES)[number];
  /** They never repeat what the config says. */
  warnings: string[];
}

export const INSTANCE_NAME_RULE = 'up to 40 lowercase letters, digits and hyphens, with no hyphen first';

export function isInstanceName(name: unknown): name is string {
  return typeof name === 'string' && /^[a-z0-9][a-z0-9-]{0,39}$/.test(name);
}

export function addressOf(name: string): string {
  return `${TOKEN}${name}`;
}

/** A mistake only ever narrows what the instance takes. */
export function instanceOf({ instance: { name: given, scope: asked = 'open' } = {} }: Config): Instance {
  const name = isInstanceName(given) ? given : null;
  const warnings =
    given === undefined || name ? [] : [`instance.name must be ${INSTANCE_NAME_RULE}, so this instance is unnamed.`];
  const locked = (problem: string): Instance => ({
    name,
    scope: 'locked',
    warnings: [...warnings, `${problem}, so this instance is locked.`],
  });
  const scope = SCOPES.find((known) => known === asked);
  if (!scope) return locked(`instance.scope must be one of ${SCOPES.join(', ')}`);
  if (scope === 'addressed' && !name) return locked('instance.scope "addressed" needs an instance.name');
  return { name, scope, warnings };
}

/** Why this instance leaves an undeclared project alone, if it does. The marker's text is never repeated. */
export function scopeRefusal({ name, scope }: Instance, marker: string): string | undefined {
  if (scope === 'locked') return 'this instance takes only declared projects';
  const [address, ...others] = addressesIn(marker);
  if (others.length > 0) return 'its marker addresses more than one instance';
  if (address === undefined) return scope === 'open' ? undefined : 'its marker does not address this instance';
  return address === name ? undefined : 'its marker addresses another instance';
}

function addressesIn(marker: string): Set<string> {
  const tokens = wordsIn(marker).filter((word) => word.startsWith(TOKEN));
  return new Set(tokens.map((token) => token.slice(TOKEN.length)).filter(isInstanceName));
}

/** A repository may have put a link, a pipe or a huge file here. A word that the limit cuts is dropped. */
function wordsIn(marker: string): string[] {
  try {
    if (!lstatSync(marker).isFile()) return [];
    const file = openSync(marker, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      const bytes = Buffer.alloc(MARKER_BYTES + 1);
      const length = readSync(file, bytes);
      const words = bytes.toString('utf8', 0, length).split(/\s+/);
      return length > MARKER_BYTES ? words.slice(0, -1) : words;
    } finally {
      closeSync(file);
    }
  } catch {
    return [];
  }
}
