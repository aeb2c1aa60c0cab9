import assert from 'node:assert/strict';
import { readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertGoverns, NODE22, needsNode22, ON_NODE_20, outputOf } from '../support/installation.ts';
import { lightCopy, standaloneCopy } from '../support/package-copy.ts';
import { answerOf, run, Scratch, write } from '../support/scratch.ts';

const commandUnder =
  (node: string, { root, home, project }: Scratch) =>
  (...args: string[]) =>
    run(node, [join(root, 'launch', 'loopgrid.cjs'), ...args], { cwd: project, env: { HOME: home, PATH: home } });

const needsBoth = { skip: ON_NODE_20 ? needsNode22.skip : 'only an install made on Node 20 has its SQLite binary' };

test('one installed copy and one ledger serve Node 20 and Node 22', needsBoth, async () => {
  const scratch = new Scratch({ root: lightCopy() });
  const guard = join(scratch.state, 'guard');
  for (const [node, other] of [
    [process.execPath, NODE22],
    [NODE22, process.execPath],
  ]) {
    rmSync(guard, { force: true }); // The Node that was chosen is otherwise kept.
    outputOf(await commandUnder(node, scratch)('enable', 'enforce'));
    await assertGoverns(scratch, commandUnder(other, scratch));
    assert.equal(readFileSync(guard, 'utf8').split('\n')[0], `node ${realpathSync(node)}`);
  }
  assert.equal((await scratch.log()).length, 4);
});

test('a SQLite binary that cannot load denies calls, and the message has the fix', async () => {
  const scratch = new Scratch({ root: standaloneCopy() });
  await scratch.ok(['enable', 'enforce']);
  const modules = join(scratch.root, 'node_modules');
  for (const file of readdirSync(modules, { recursive: true, encoding: 'utf8' })) {
    if (/^better-sqlite3.*\.node$/.test(file)) write(join(modules, file), 'not a library');
  }

  const denied = await scratch.bash('true').pre();
  assert.equal(answerOf(denied), 'deny');
  assert.match(denied.stderr, /Run `loopgrid doctor`/);
  for (const node of new Set([process.execPath, NODE22].filter(Boolean))) {
    for (const command of ['doctor', 'log']) {
      const { status, stdout, stderr } = await commandUnder(node, scratch)(command);
      assert.equal(status, 1);
      assert.match(stdout + stderr, /SQLite cannot load under Node .*`npm \w+.*` in /);
      assert.doesNotMatch(stderr, /^\s+at /m);
    }
  }
});
