/** The table of effects in docs/effects.md. `npm run docs` writes it there, and a test checks that it is current. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { EFFECTS } from '../../src/effects/vocabulary.ts';
import { evaluate, VERDICT_OF } from '../../src/policy/evaluate.ts';
import { SHIPPED_POLICIES } from '../../src/policy/shipped.ts';
import { ROOT } from './scratch.ts';

export const PAGE = join(ROOT, 'docs', 'effects.md');

export function currentPage() {
  const ruling = (policy, effect) => {
    const { verdict } = evaluate(policy, { tool: 'Bash', effects: [effect] });
    return Object.keys(VERDICT_OF).find((name) => VERDICT_OF[name] === verdict);
  };
  const rows = [
    ['Effect', 'The call would', ...SHIPPED_POLICIES.map(({ id }) => `\`${id}\``)],
    ['---', '---', ...SHIPPED_POLICIES.map(() => '---')],
    ...Object.entries(EFFECTS).map(([effect, { would }]) => [
      `\`${effect}\``,
      would,
      ...SHIPPED_POLICIES.map((policy) => ruling(policy, effect)),
    ]),
  ];
  const table = rows.map((row) => `| ${row.join(' | ')} |\n`).join('');
  return readFileSync(PAGE, 'utf8').replace(/(?<=<!-- npm run docs -->\n)(\|.*\n)*/, () => table);
}

if (process.argv[1] === import.meta.filename) writeFileSync(PAGE, currentPage());
