/** JSON as evidence needs it: read with its number tokens kept, and written one value a line. */
import { canonical, NumberToken } from './canonical.ts';

/** A little more than the gate accepts in a tool's input, so that any such value can be disclosed. */
export const MAX_DEPTH = 512;

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const WORDS: Record<string, boolean | null> = { true: true, false: false, null: null };

/**
 * Reads JSON so that `canonical` gives what its signer hashed. A number that a double would respell, such as 500.0,
 * becomes a `NumberToken`; with `doubles`, none does, as RFC 8785 wants. Throws a `SyntaxError` that names the cause,
 * also for what has no canonical form and for nesting beyond `MAX_DEPTH`.
 */
export function parseJson(text: string, numbers: 'tokens' | 'doubles' = 'tokens'): unknown {
  return new Parser(text, numbers === 'tokens').document();
}

/** Some readers split lines at U+0085, U+2028 and U+2029, so they are escaped. The value read back is the same. */
export function jsonLine(value: unknown): string {
  return canonical(value).replace(
    /[\u0085\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

class Parser {
  readonly #text: string;
  readonly #keepsTokens: boolean;
  #at = 0;

  constructor(text: string, keepsTokens: boolean) {
    this.#text = text;
    this.#keepsTokens = keepsTokens;
  }

  document(): unknown {
    const value = this.#value(0);
    if (this.#next() !== undefined) throw this.#error('text after the value');
    return value;
  }

  #value(depth: number): unknown {
    const next = this.#next();
    if (next === '"') return this.#string();
    if (next !== '{' && next !== '[') return this.#scalar();
    if (depth === MAX_DEPTH) throw this.#error(`nesting more than ${MAX_DEPTH} deep`);
    this.#at++;
    return next === '{' ? this.#object(depth + 1) : this.#array(depth + 1);
  }

  #array(depth: number): unknown[] {
    const items: unknown[] = [];
    if (this.#takes(']')) return items;
    do items.push(this.#value(depth));
    while (this.#takes(','));
    this.#expect(']');
    return items;
  }

  /** Of duplicate keys the last wins. `fromEntries` keeps `__proto__` an ordinary key. */
  #object(depth: number): Record<string, unknown> {
    const members: [string, unknown][] = [];
    if (this.#takes('}')) return {};
    do {
      if (this.#next() !== '"') throw this.#error('no key');
      const key = this.#string();
      this.#expect(':');
      members.push([key, this.#value(depth)]);
    } while (this.#takes(','));
    this.#expect('}');
    return Object.fromEntries(members);
  }

  #string(): string {
    let end = this.#at + 1;
    while (end < this.#text.length && this.#text[end] !== '"') end += this.#text[end] === '\\' ? 2 : 1;
    let value: string;
    try {
      value = JSON.parse(this.#text.slice(this.#at, end + 1));
    } catch {
      throw this.#error('a broken string');
    }
    if (!value.isWellFormed()) throw this.#error('a lone surrogate');
    this.#at = end + 1;
    return value;
  }

  #scalar(): unknown {
    NUMBER.lastIndex = this.#at;
    const token = NUMBER.exec(this.#text)?.[0] ?? Object.keys(WORDS).find((w) => this.#text.startsWith(w, this.#at));
    if (token === undefined) throw this.#error('no value');
    const value = token in WORDS ? WORDS[token] : this.#number(token);
    this.#at += token.length;
    return value;
  }

  #number(token: string): number | NumberToken {
    const double = Number(token);
    const finite = Number.isFinite(double);
    if (!finite && (!this.#keepsTokens || /[.eE]/.test(token))) throw this.#error('a number beyond a double');
    if (!this.#keepsTokens) return double;
    const kept = new NumberToken(token);
    return finite && canonical(double) === kept.text ? double : kept;
  }

  /** Skips white space. */
  #next(): string | undefined {
    for (; ; this.#at++) {
      const next = this.#text[this.#at];
      if (next !== ' ' && next !== '\n' && next !== '\r' && next !== '\t') return next;
    }
  }

  #takes(mark: string): boolean {
    const found = this.#next() === mark;
    if (found) this.#at++;
    return found;
  }

  #expect(mark: string): void {
    if (!this.#takes(mark)) throw this.#error(`no "${mark}"`);
  }

  #error(problem: string): SyntaxError {
    return new SyntaxError(`${problem} at character ${this.#at + 1}`);
  }
}
