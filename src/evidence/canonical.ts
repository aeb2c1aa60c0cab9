/** The canonical form C of LoopGrid v0.8, over which events are hashed. It is not RFC 8785: see docs/evidence.md. */

/** A number from foreign JSON, held as its canonical token because a double cannot tell 500.0 from 500. */
export class NumberToken {
  readonly text: string;

  constructor(token: string) {
    this.text = /[.eE]/.test(token) ? doubleToken(Number(token)) : token.replace(/^-0$/, '0');
  }

  toJSON(): number {
    return Number(this.text);
  }
}

/** Throws on what has no canonical form: a lone surrogate, NaN, Infinity, or a value that is not JSON. */
export function canonical(value: unknown): string {
  if (typeof value === 'string') {
    if (!value.isWellFormed()) throw new TypeError('a lone surrogate has no canonical form');
    return JSON.stringify(value);
  }
  if (typeof value === 'number') {
    return Number.isInteger(value) && Math.abs(value) < 1e21 ? String(value) : doubleToken(value);
  }
  if (value === null || typeof value === 'boolean') return String(value);
  if (value instanceof NumberToken) return value.text;
  if (Array.isArray(value)) return `[${value.map(canonical).join(',')}]`;
  if (typeof value !== 'object') throw new TypeError(`a value of type ${typeof value} has no canonical form`);
  const members = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .sort(([a], [b]) => byCodePoint(a, b));
  return `{${members.map(([key, member]) => `${canonical(key)}:${canonical(member)}`).join(',')}}`;
}

function doubleToken(value: number): string {
  if (!Number.isFinite(value)) throw new TypeError(`${value} has no canonical form`);
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const magnitude = Math.abs(value);
  if (magnitude < 1e-4 || magnitude >= 1e16) return value.toExponential().replace(/e([+-])(\d)$/, 'e$10$2');
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

/** JavaScript compares UTF-16 units, which puts U+1F600 before U+FF5E. */
function byCodePoint(a: string, b: string): number {
  let index = 0;
  while (index < a.length && a.charCodeAt(index) === b.charCodeAt(index)) index++;
  return (a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1);
}
