import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { drive } from '../support/claude.ts';
import { bash, inTerminal, needsClaude, PERMITTED } from '../support/host.ts';
import { assertGoverns, needsNode22, npmAccess, outputOf, publishedRepository } from '../support/installation.ts';
import { Scratch, write } from '../support/scratch.ts';

const PLUGIN = 'loopgrid@loopgrid';
const NEXT_VERSION = '99.0.0';

test('a plugin from a git marketplace', { skip: needsClaude.skip || needsNode22.skip }, async (t) => {
  const repository = await publishedRepository();
  t.after(repository.close);
  const user = new Scratch();
  const env = npmAccess(user.home);
  const claude = async (...args: string[]) => outputOf(await inTerminal(user, 'claude', args, { env }));
  const loopgrid = (...args: string[]) =>
    inTerminal(user, join(user.home, '.loopgrid', 'bin', 'loopgrid'), args, { env });
  const session = (command: string) =>
    drive({ home: user.home, project: user.project, env, flags: PERMITTED, turns: [bash(command)] });
  async function installed() {
    const { installPath } = JSON.parse(await claude('plugin', 'list', '--json')).find(({ id }) => id === PLUGIN);
    return new Scratch({ root: installPath, folder: user.folder });
  }

  await claude('plugin', 'marketplace', 'add', repository.url);
  const started = performance.now();
  assert.doesNotMatch(await claude('plugin', 'install', PLUGIN), /not installed/);
  t.diagnostic(`plugin install with a cold npm cache: ${Math.round(performance.now() - started)} ms`);
  const first = await installed();

  await t.test('is enabled from Claude Code’s shell, and then has a command for the terminal', async () => {
    const [result] = (await session('loopgrid enable enforce')).results;
    assert.match(result.text, /^Enabled .*: enforce mode/);
    assert.match(result.text, /add .*\.loopgrid\/bin to PATH/);
    await assertGoverns(first, loopgrid, { env });
  });

  await t.test('keeps its command after an update', async () => {
    for (const file of ['package.json', '.claude-plugin/plugin.json'].map((name) => join(repository.folder, name))) {
      write(file, { ...JSON.parse(readFileSync(file, 'utf8')), version: NEXT_VERSION });
    }
    repository.commit();
    await claude('plugin', 'marketplace', 'update', 'loopgrid');
    await claude('plugin', 'update', PLUGIN);
    assert.equal(outputOf(await loopgrid('--version')).trim(), NEXT_VERSION);
  });

  await t.test('keeps its command and its evidence when the old version’s folder is gone', async () => {
    rmSync(first.root, { recursive: true });
    assert.equal(outputOf(await loopgrid('--version')).trim(), NEXT_VERSION);
    await assertGoverns(await installed(), loopgrid, { env });
    await session('true');
    const log = outputOf(await loopgrid('log'))
      .trim()
      .split('\n');
    assert.equal(log.length, 6, 'the call that enabled, two calls under each version, and the last session’s');
    assert.equal(JSON.parse(outputOf(await loopgrid('doctor', '--json'))).healthy, true);
  });
});
