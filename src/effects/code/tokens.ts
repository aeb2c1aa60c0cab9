/** Tells code from the strings and comments within it, for the languages that are run inline. */
import { TooComplex } from '../analysis.ts';
import { UNKNOWN } from '../placeholders.ts';

export type Language = 'python' | 'javascript' | 'ruby' | 'perl' | 'php' | 'applescript';

export interface Token {
  /** A `template` is a string with code in it, and a `command` is one that a shell runs. */
  kind: 'name' | 'mark' | 'string' | 'template' | 'command' | 'group';
  /** For a group, its opening bracket. Every way of reaching a member is the mark `.`. */
  text: string;
  inner: readonly Token[];
}

interface Syntax {
  lineComments: readonly string[];
  blockComment?: readonly [string, string];
  /** What starts code within a string that allows it. */
  interpolation?: string;
  /** Whether `$name` within such a string is a variable, and `.` joins strings. */
  sigils?: boolean;
  patterns?: boolean;
  /** Quotes with delimiters of the writer's choice: the operator, then the delimiter. */
  quoteLike?: RegExp;
  heredoc?: RegExp;
}

const SYNTAX: Record<Language, Syntax> = {
  python: { lineComments: ['#'], interpolation: '{' },
  javascript: { lineComments: ['//', '#!'], blockComment: ['/*', '*/'], interpolation: '${', patterns: true },
  ruby: {
    lineComments: ['#'],
    interpolation: '#{',
    patterns: true,
    quoteLike: /%([qQwWixr]?)([([{]|(?<=[a-zA-Z])[/|!])/y,
    heredoc: /<<[~-]?(['"]?)([A-Z_]{1,32})\1/y,
  },
  perl: {
    lineComments: ['#'],
    sigils: true,
    patterns: true,
    quoteLike: /(q[qwxr]?|m|s|tr|y)([([{/|!#~])/y,
    heredoc: /<<~?(['"]?)([A-Z_]{1,32})\1/y,
  },
  php: { lineComments: ['//', '#'], blockComment: ['/*', '*/'], sigils: true, heredoc: /<<<(['"]?)(\w{1,32})\1/y },
  applescript: { lineComments: ['--', '#'], blockComment: ['(*', '*)'] },
};

const WORD = /[\w$@\u0080-\uffff]+/y;
const MARK = /[=!]==?|[<>+.]=|=>|->|::|\?\.|\?\?|\|\||&&|\.\.\.|./sy;
const VARIABLE = /\$(?:ENV\{['"]?(\w{1,64})['"]?\}|\{?([A-Za-z_]\w{0,64})\}?)/y;
const CLOSERS: Record<string, string> = { '(': ')', '[': ']', '{': '}' };
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', '\n': '' };
const NOTHING: readonly Token[] = [];
const MAX_NESTING = 64;

const token = (kind: Token['kind'], text: string, inner: readonly Token[] = NOTHING): Token => ({ kind, text, inner });

export function tokensOf(source: string, language: Language): Token[] {
  return new Lexer(source, language).group('');
}

class Lexer {
  readonly #source: string;
  readonly #language: Language;
  readonly #syntax: Syntax;
  #at = 0;
  #depth = 0;
  /** A slash before this starts no pattern. Remembering that keeps time linear. */
  #noPatternBefore = 0;
  /** Where the code goes on after this line, if the line has heredocs. */
  #afterHeredoc = 0;

  constructor(source: string, language: Language) {
    this.#source = source;
    this.#language = language;
    this.#syntax = SYNTAX[language];
  }

  /** Reads up to and past the bracket that closes `opener`. */
  group(opener: string): Token[] {
    if (++this.#depth > MAX_NESTING) throw new TooComplex();
    const tokens: Token[] = [];
    while (this.#at < this.#source.length) {
      const next = this.#next(tokens.at(-1));
      if (!next) continue;
      if (next.kind === 'mark') {
        if (opener && ')]}'.includes(next.text)) break;
        if (next.text === '\n' && (opener === '(' || opener === '[' || isMark(tokens.at(-1), '+ = , . \n'))) continue;
        if (next.text === '.' && isMark(tokens.at(-1), '\n')) tokens.pop();
      }
      tokens.push(next);
    }
    this.#depth--;
    return tokens;
  }

  #next(previous: Token | undefined): Token | undefined {
    const { lineComments, blockComment, patterns, quoteLike, heredoc, sigils } = this.#syntax;
    const character = this.#source[this.#at] ?? '';
    if (character === ' ' || character === '\t' || character === '\r') this.#at++;
    else if (this.#sees('\\\n')) this.#at += 2;
    else if (lineComments.some((start) => this.#sees(start)) && previous?.text !== '$') this.#at = this.#find('\n');
    else if (blockComment && this.#sees(blockComment[0])) this.#at = this.#find(blockComment[1], this.#at + 2) + 2;
    else if ('\'"`'.includes(character)) return this.#quoted('');
    else {
      const chosen = quoteLike && !isMark(previous, '.') && this.#take(quoteLike);
      if (chosen) return this.#quoteLike(chosen[1] ?? '', chosen[2] ?? '');
      const document = heredoc && this.#take(heredoc);
      if (document) return this.#heredoc(document[2] ?? '');
      const word = this.#take(WORD)?.[0];
      if (word) {
        const isPrefix =
          this.#language === 'python' && /^[rbfu]{1,2}$/i.test(word) && (this.#sees('"') || this.#sees("'"));
        return isPrefix ? this.#quoted(word.toLowerCase()) : token('name', word);
      }
      const expectsValue =
        !previous || previous.kind === 'mark' || /^(return|if|unless|split|and|or)$/.test(previous.text);
      if (character === '/' && patterns && expectsValue && this.#skipPattern()) return token('string', UNKNOWN);
      const mark = this.#take(MARK)?.[0] ?? '';
      if (mark === '\n') this.#at = Math.max(this.#at, this.#afterHeredoc);
      if (CLOSERS[mark]) return token('group', mark, this.group(mark));
      if (sigils && (mark === '.' || mark === '.=')) return token('mark', mark.replace('.', '+'));
      return token('mark', mark === '->' || mark === '::' || mark === '?.' ? '.' : mark);
    }
    return undefined;
  }

  #quoted(prefix: string): Token {
    const quote = this.#source[this.#at] ?? '';
    const closer = this.#language === 'python' && this.#sees(quote.repeat(3)) ? quote.repeat(3) : quote;
    this.#at += closer.length;
    if (this.#language === 'python') return this.#string(closer, prefix.includes('f'), prefix.includes('r'));
    if (this.#language === 'javascript') return this.#string(closer, quote === '`', false);
    const text = this.#string(closer, quote !== "'", false);
    return quote === '`' ? token('command', '', [text]) : text;
  }

  #quoteLike(operator: string, opener: string): Token {
    const closer = CLOSERS[opener] ?? opener;
    const isPattern = /^(q?r|m|s|tr|y)$/.test(operator);
    const text = this.#string(closer, /^(q?x|qq|Q|)$/.test(operator), isPattern, closer === opener ? '' : opener);
    if (/^(s|tr|y)$/.test(operator)) {
      if (closer !== opener) this.#at++;
      this.#string(closer, false, true);
    }
    if (operator.endsWith('x')) return token('command', '', [text]);
    if (!/w$/i.test(operator)) return isPattern ? token('string', UNKNOWN) : text;
    const words = text.text.split(/\s+/).filter(Boolean);
    return token(
      'group',
      '[',
      words.flatMap((word) => [token('string', word), token('mark', ',')]),
    );
  }

  /** `opener` is given where brackets nest within the string. */
  #string(closer: string, interpolates: boolean, raw: boolean, opener: string = ''): Token {
    const { interpolation, sigils } = this.#syntax;
    const parts: Token[] = [];
    let text = '';
    let open = 0;
    const insert = (part: Token): void => {
      parts.push(token('string', text), part);
      text = '';
    };
    while (this.#at < this.#source.length && (open > 0 || !this.#sees(closer))) {
      const character = this.#source[this.#at] ?? '';
      const variable = interpolates && sigils && character === '$' && this.#take(VARIABLE);
      if (variable) {
        const [, fromEnvironment, name] = variable;
        const key = token('group', '[', [token('string', fromEnvironment ?? '')]);
        insert(token('group', '(', name ? [token('name', `$${name}`)] : [token('name', '$ENV'), key]));
      } else if (character === '\\' || (interpolates && interpolation === '{' && this.#sees('{{'))) {
        const escaped = this.#source[this.#at + 1] ?? '';
        text += raw ? character + escaped : (ESCAPES[escaped] ?? (/\w/.test(escaped) ? character : '') + escaped);
        this.#at += 2;
      } else if (interpolates && interpolation && this.#sees(interpolation)) {
        this.#at += interpolation.length;
        insert(token('group', '(', this.group('(')));
      } else {
        if (opener) open += Number(character === opener) - Number(character === closer);
        text += character;
        this.#at++;
      }
    }
    this.#at += closer.length;
    return parts.length > 0 ? token('template', '', [...parts, token('string', text)]) : token('string', text);
  }

  #heredoc(label: string): Token {
    const start = this.#afterHeredoc > this.#at ? this.#afterHeredoc : this.#find('\n');
    let line = start;
    let next = line;
    do {
      line = next;
      next = this.#find('\n', line + 1);
    } while (line < this.#source.length && !this.#source.slice(line, next).trimStart().startsWith(label));
    this.#afterHeredoc = this.#find(label, line) + label.length;
    return token('string', this.#source.slice(start, line));
  }

  #skipPattern(): boolean {
    if (this.#at < this.#noPatternBefore) return false;
    let inClass = false;
    let at = this.#at + 1;
    for (; at < this.#source.length && this.#source[at] !== '\n'; at++) {
      const character = this.#source[at];
      if (character === '\\') at++;
      else if (character === '[' || character === ']') inClass = character === '[';
      else if (character === '/' && !inClass) {
        this.#at = at + 1;
        return true;
      }
    }
    this.#noPatternBefore = at;
    return false;
  }

  #sees(text: string): boolean {
    return this.#source.startsWith(text, this.#at);
  }

  #find(text: string, from: number = this.#at): number {
    const index = this.#source.indexOf(text, from);
    return index < 0 ? this.#source.length : index;
  }

  #take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.#source);
    if (match) this.#at = pattern.lastIndex;
    return match;
  }
}

/** Whether it is one of these marks, separated by spaces. */
export function isMark(candidate: Token | undefined, marks: string): boolean {
  return candidate?.kind === 'mark' && ` ${marks} `.includes(` ${candidate.text} `);
}

export function isName(candidate: Token | undefined, names: RegExp): boolean {
  return candidate?.kind === 'name' && names.test(candidate.text);
}

export function isGroup(candidate: Token | undefined, opener: string): candidate is Token & { kind: 'group' } {
  return candidate?.kind === 'group' && candidate.text === opener;
}
