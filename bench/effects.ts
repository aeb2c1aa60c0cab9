/** The classifier alone, warm. The commands are data and are never run. */
import { SHELL_CASES } from '../test/support/cases.ts';
import { effectsOf } from '../test/support/effects.ts';
import { median, printTable } from './measure.ts';

function time(command: string, tool = 'Bash') {
  const started = performance.now();
  effectsOf(tool, { command });
  return performance.now() - started;
}

const repeated = (size: number, part: (index: number) => string) => {
  let text = '';
  for (let index = 0; text.length < size; index++) text += part(index);
  return text;
};

const SHAPES = {
  'A heredoc into a file': (size) => `cat > a.txt <<'E'\n${repeated(size, (n) => `line ${n}\n`)}E`,
  'Many commands': (size) => repeated(size, (n) => `git add f${n} && npm test | tail -1; `),
  'Many paths': (size) => `rm ${repeated(size, (n) => `src/f${n}.ts `)}`,
  'Inline Python': (size) => `python3 - <<'E'\n${repeated(size, (n) => `x${n} = open("f${n}").read()\n`)}E`,
  SQL: (size) => `psql <<'E'\n${repeated(size, (n) => `INSERT INTO t VALUES (${n}, 'a');\n`)}E`,
  'Deep nesting, refused': (size) => `${'$('.repeat(size / 3)}ls${')'.repeat(size / 3)}`,
};

export function benchEffects() {
  const commands = SHELL_CASES.map(({ input }) => input.command);
  for (const command of commands) time(command);
  const times = commands.map((command) => median([1, 2, 3].map(() => time(command)))).sort((a, b) => a - b);
  printTable(
    'Classifying the test cases',
    ['Commands', 'Median ms', '99th percentile ms'],
    [[String(times.length), median(times), times[Math.floor(times.length * 0.99)]]],
  );
  const sizes = [10_000, 100_000, 1_000_000];
  const rows = Object.entries(SHAPES).map(([name, make]) => [
    name,
    ...sizes.map(make).map((command) => median([1, 2, 3].map(() => time(command)))),
  ]);
  printTable('Classifying large commands, in ms', ['Shape', '10 kB', '100 kB', '1 MB'], rows);
}
