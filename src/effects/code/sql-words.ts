/** SQL of any dialect as statements of lower-case words, without its comments. */

/** A word, a mark, a literal (which starts with `'`), or what stands within a pair of parentheses. */
export type Term = string | Term[];

const TOKEN = /[\w@#.\u0080-\uffff][\w@#$.\u0080-\uffff]*|\$\w{0,32}\$|--|\/\*!?|[<>!]=|<>|\S/g;
const CLOSERS: Record<string, string> = { '"': '"', '`': '`', '[': ']' };
/** What comes just before a literal that is itself run. */
const RUNS_LITERAL = /(^| )(do( language \w+)?|exec(ute)?( immediate)?( \()?( format \()?|sp_\w+)( n| e)?$/;
const MAX_LITERAL_DEPTH = 3;

function endOf(sql: string, closer: string, from: number): number {
  const end = sql.indexOf(closer, from);
  return end < 0 ? sql.length : end;
}

function endOfLiteral(sql: string, from: number, backslashes: boolean): number {
  for (let at = from; at < sql.length; at++) {
    if ((sql[at] === '\\' && backslashes) || (sql[at] === "'" && sql[at + 1] === "'")) at++;
    else if (sql[at] === "'") return at;
  }
  return sql.length;
}

function addWords(sql: string, backslashes: boolean, words: string[], depth: number): void {
  // psql's \gexec runs whatever the query before it returns.
  const runsResults = sql.includes('\\gexec');
  for (let at = 0; ; ) {
    TOKEN.lastIndex = at;
    const match = TOKEN.exec(sql);
    if (!match) return;
    const [token] = match;
    const start = match.index + token.length;
    const closer = Object.hasOwn(CLOSERS, token) ? CLOSERS[token] : undefined;
    const startsLine = match.index === 0 || sql[match.index - 1] === '\n';
    at = start;
    if (token === '--' || (token === '#' && sql[start] === ' ')) at = endOf(sql, '\n', start);
    else if (token === '/*') at = endOf(sql, '*/', start) + 2;
    else if (token === '\\' || (startsLine && /^(\.[a-z]+|go)$/i.test(token))) {
      // A client's own command takes the rest of its line.
      words.push(';');
      at = endOf(sql, '\n', start);
    } else if (closer) {
      at = endOf(sql, closer, start) + 1;
      words.push(`"${sql.slice(start, at - 1).toLowerCase()}`);
    } else if (token === "'" || /^\$\w*\$$/.test(token)) {
      const end = token === "'" ? endOfLiteral(sql, start, backslashes) : endOf(sql, token, start);
      const text = sql.slice(start, end);
      const before = words.slice(-4).map((word) => word.slice(0, 20));
      if (depth < MAX_LITERAL_DEPTH && (runsResults || RUNS_LITERAL.test(before.join(' ')))) {
        addWords(text.replaceAll("''", "'"), backslashes, words, depth + 1);
      } else words.push(`'${text}`);
      at = end + token.length;
    } else words.push(token.toLowerCase());
  }
}

/** `backslashes` says whether one escapes a quote, as in MySQL. A quoted name starts with `"`. */
export function statementsIn(sql: string, backslashes: boolean): Term[][] {
  const words: string[] = [];
  addWords(sql, backslashes, words, 0);
  const statements: Term[][] = [];
  let open: Term[][] = [];
  for (const word of words) {
    if (word === ';') open = [];
    else if (word === ')') open.length = Math.min(open.length, Math.max(open.length - 1, 1));
    else {
      if (open.length === 0) {
        const statement: Term[] = [];
        open.push(statement);
        statements.push(statement);
      }
      const term: Term = word === '(' ? [] : word;
      open.at(-1)?.push(term);
      if (typeof term !== 'string') open.push(term);
    }
  }
  return statements;
}
