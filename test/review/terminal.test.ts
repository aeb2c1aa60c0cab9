import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { needs, ROOT, run } from '../support/scratch.ts';
import { world } from './support.ts';

const SCRIPT = '/usr/bin/script';
const needsTerminal = needs(process.platform === 'linux' && existsSync(SCRIPT), 'util-linux’s `script`');

test('on a terminal the reviewer sees the call, and only a yes approves it', needsTerminal, async (t) => {
  const { dev, held, attempt, queue } = await world(t, 'embedded');
  const id = await held('deploy prod');
  const answer = (typed) =>
    run(SCRIPT, ['--quiet', '--return', '--command', '"$NODE" "$CLI" review approve "$ID"', '/dev/null'], {
      cwd: dev.project,
      env: { HOME: dev.home, NODE: process.execPath, CLI: join(ROOT, 'launch', 'loopgrid.cjs'), ID: id },
      input: typed,
    });
  for (const typed of ['\n', 'yesterday\n']) {
    const { status, stdout } = await answer(typed);
    assert.match(stdout, /deploy prod.*\[y\/N\].*Not confirmed/s);
    assert.equal(status, 1);
  }
  assert.deepEqual(await queue(), [id]);
  assert.equal((await answer('Y\n')).status, 0);
  assert.equal((await attempt('deploy prod')).answer, 'pass');
});
