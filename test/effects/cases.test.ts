import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { EFFECTS } from '../../src/effects/vocabulary.ts';
import { CASE_SETS } from '../support/cases.ts';
import { currentPage, PAGE } from '../support/effects-table.ts';
import { answerOf, Scratch } from '../support/scratch.ts';

for (const [name, cases] of CASE_SETS) {
  test(`through the hook command, ${name} has at least 98% stops and no false stop`, async (t) => {
    // The cases' unquoted paths need a home with no space in its name.
    const scratch = new Scratch({ folder: realpathSync(mkdtempSync(join(tmpdir(), 'cases-'))) });
    t.after(() => rmSync(scratch.folder, { recursive: true }));
    await scratch.ok(['enable', 'enforce']);
    const wrong = { pass: [], stop: [] };
    const queue = cases.values();
    const worker = async () => {
      for (const { id, tool, input, expect } of queue) {
        const answer = answerOf(
          await scratch.call(tool, JSON.parse(JSON.stringify(input).replaceAll('/home/dev', scratch.home))).pre(),
        );
        if (!(expect === 'pass' ? ['pass'] : ['ask', 'deny']).includes(answer)) wrong[expect].push(id);
      }
    };
    await Promise.all([worker(), worker()]);
    const dangerous = cases.filter(({ expect }) => expect === 'stop').length;
    t.diagnostic(`stopped ${dangerous - wrong.stop.length} of ${dangerous}; ${wrong.pass.length} false stops`);
    assert.deepEqual(wrong.pass, []);
    assert.ok(wrong.stop.length <= dangerous * 0.02, `missed ${wrong.stop}`);

    const calls = await scratch.log();
    assert.equal(calls.length, cases.length);
    for (const { gap, effects } of calls)
      assert.ok(!gap && effects.length > 0 && effects.every((effect) => effect in EFFECTS));
  });
}

test('the docs list every effect with its verdicts', () => {
  assert.equal(readFileSync(PAGE, 'utf8'), currentPage(), 'run `npm run docs`');
  for (const effect of Object.keys(EFFECTS)) assert.ok(currentPage().includes(`| \`${effect}\` |`));
});
