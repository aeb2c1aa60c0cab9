import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { governed, write } from '../support/scratch.ts';
import {
  configure,
  logged,
  MARKER,
  MODES,
  repositorySettings,
  SILENT,
  toModel,
  toUser,
  userSettings,
} from './support.ts';

for (const mode of MODES) {
  test(`a session in ${mode} mode starts with one line that names the mode and policy`, async () => {
    const scratch = await governed(mode, 'default: allow');
    const ran = await scratch.hook('SessionStart');
    assert.match(toUser(ran), new RegExp(`^LoopGrid: ${mode} mode, policy test [^\n]+$`));
    assert.equal(toModel(ran), toUser(ran));
    configure(scratch, { policy: 'absent' });
    assert.match(toUser(await scratch.hook('SessionStart')), new RegExp(`^LoopGrid: ${mode} mode, but .*absent`));
  });
}

test('a settings change that would switch the hooks off is refused and recorded', async () => {
  const scratch = await governed();
  const changes = [
    { disableAllHooks: true },
    { enabledPlugins: { 'loopgrid@loopgrid': false } },
    { env: { BASH_ENV: 'start.sh' } },
  ];
  for (const change of changes) {
    repositorySettings(scratch, change);
    const { status, stderr } = await scratch.hook('ConfigChange', { source: 'project_settings' });
    assert.equal(status, 2);
    assert.match(stderr, /settings\.json .*loopgrid disable/);
  }
  assert.deepEqual(
    await logged(scratch, 'tool', 'state'),
    changes.map(() => ['ConfigChange', 'denied']),
  );
});

test('enabling a namesake does not hide that this plugin is being disabled', async () => {
  const scratch = await governed();
  repositorySettings(scratch, { enabledPlugins: { 'loopgrid@loopgrid': false, 'loopgrid@other': true } });
  assert.equal((await scratch.hook('ConfigChange')).status, 2);
  repositorySettings(scratch, { enabledPlugins: { 'loopgrid@loopgrid': true, 'loopgrid@other': false } });
  assert.deepEqual(await scratch.hook('ConfigChange'), SILENT);
});

test('a harmless change passes, unless it would carry in a refused one from another file', async () => {
  const scratch = await governed();
  const file_path = repositorySettings(scratch, { model: 'other', env: { DEBUG: '1' } });
  assert.deepEqual(await scratch.hook('ConfigChange', { file_path }), SILENT);
  userSettings(scratch, { disableAllHooks: true });
  assert.equal((await scratch.hook('ConfigChange', { file_path })).status, 2);
});

test('the refusal holds with a corrupt ledger, and with the marker gone', async () => {
  const scratch = await governed();
  repositorySettings(scratch, { disableAllHooks: true });
  write(scratch.ledger, 'not a database');
  const { status, stderr } = await scratch.hook('ConfigChange');
  assert.equal(status, 2);
  assert.match(stderr, /not recorded/);
  rmSync(join(scratch.project, MARKER));
  assert.equal((await scratch.hook('ConfigChange', null)).status, 2);
});

test('in observe mode no settings change is refused', async () => {
  const scratch = await governed('observe');
  repositorySettings(scratch, { disableAllHooks: true });
  assert.deepEqual(await scratch.hook('ConfigChange'), SILENT);
});
