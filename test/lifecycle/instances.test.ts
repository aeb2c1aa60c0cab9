import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { activate } from '../../src/config/activation.ts';
import { MARKER, statePaths } from '../../src/config/paths.ts';
import { Scratch, write } from '../support/scratch.ts';

const CONSENT = { LOOPGRID_CLAUDE_MODE: 'enforce' };

function machine(instance, marker, declared = false) {
  const scratch = new Scratch();
  const projects = declared ? { [scratch.project]: { mode: 'enforce' } } : {};
  write(join(scratch.state, 'config.json'), { instance, projects });
  write(join(scratch.project, MARKER), marker);
  return scratch;
}
const activation = (scratch, env = CONSENT) => activate(scratch.project, env, statePaths(scratch.home));
const takes = (scope, marker, name = 'a') => activation(machine({ name, scope }, marker)).status === 'governed';

test('each scope takes only the undeclared projects that it should', () => {
  const markers = ['', 'instance:a', 'for instance:a\r\ninstance:a', 'instance:b'];
  const taken = (scope) => markers.map((marker) => takes(scope, marker));
  assert.deepEqual(taken('open'), [true, true, true, false]);
  assert.deepEqual(taken('addressed'), [false, true, true, false]);
  assert.deepEqual(taken('locked'), [false, false, false, false]);
});

test('a marker cannot switch a declared project off', () => {
  for (const scope of ['open', 'addressed', 'locked'])
    assert.equal(activation(machine({ name: 'a', scope }, 'instance:b instance:c', true)).status, 'governed');
});

test('an address is never consent', () => {
  assert.equal(activation(machine({ name: 'a', scope: 'addressed' }, 'instance:a'), {}).status, 'inactive');
});

test('a malformed token is no address', () => {
  const tokens = ['A', '../etc', 'a/b', '-x', ' a', 'a'.repeat(41)].map((name) => `instance:${name}`);
  for (const token of [...tokens, 'http://instance:a']) {
    assert.equal(takes('addressed', token), false, token);
    assert.equal(takes('open', token, 'other'), true, token);
  }
});

test('no instance takes a marker with two addresses', () => {
  for (const scope of ['open', 'addressed']) assert.equal(takes(scope, 'instance:a instance:b'), false);
});

test('a marker is not read through a link or past its limit', () => {
  const scratch = machine({ name: 'a', scope: 'addressed' }, '');
  rmSync(join(scratch.project, MARKER));
  symlinkSync(write(join(scratch.folder, 'elsewhere'), 'instance:a'), join(scratch.project, MARKER));
  assert.equal(activation(scratch).status, 'inactive');
  for (const padding of [4086, 4087, 5000])
    assert.equal(takes('addressed', `${' '.repeat(padding)}instance:abc`), false);
});

test('a bad name or scope narrows the instance, and is not echoed', () => {
  for (const instance of [{ scope: 'SECRET' }, { scope: 'addressed' }, { name: 'SECRET', scope: 'addressed' }]) {
    const { reason, warnings, instance: name } = activation(machine(instance, 'instance:a'));
    assert.deepEqual([reason, name], ['this instance takes only declared projects', null]);
    assert.match(warnings.join(), /is locked/);
    assert.doesNotMatch(warnings.join(), /SECRET/);
  }
});

test('a project out of scope leaves no mark, and is told why', async () => {
  const scratch = machine({ name: 'a' }, 'instance:elsewhere');
  assert.deepEqual(await scratch.hook('PreToolUse', null, { env: CONSENT }), { status: 0, stdout: '', stderr: '' });
  const { stdout } = await scratch.hook('SessionStart', null, { env: CONSENT });
  for (const said of [stdout, await scratch.ok(['status'], { env: CONSENT })]) {
    assert.match(said, /its marker addresses another instance/);
    assert.doesNotMatch(said, /elsewhere/);
  }
  assert.equal(existsSync(scratch.ledger), false);
});

test('enable writes the address, and log filters by instance', async () => {
  const scratch = machine({ name: 'a' }, '');
  assert.equal((await scratch.cli(['enable', 'enforce', '--instance', '../x'])).status, 1);
  await scratch.ok(['enable', 'enforce', '--instance', 'ci']);
  assert.equal(readFileSync(join(scratch.project, MARKER), 'utf8'), 'instance:ci\n');
  await scratch.bash('ls').pre();
  assert.equal((await scratch.log('--instance', 'a'))[0].instance, 'a');
  assert.deepEqual(await scratch.log('--instance', 'ci'), []);
});

test('a repository cannot choose the file that the instance is written to', async () => {
  const scratch = machine({ name: 'a' }, '', true);
  const env = { CLAUDE_ENV_FILE: join(scratch.folder, 'env.sh') };
  await scratch.hook('SessionStart', {}, { env });
  write(join(scratch.project, '.claude', 'settings.json'), { env });
  await scratch.hook('SessionStart', {}, { env });
  assert.equal(readFileSync(env.CLAUDE_ENV_FILE, 'utf8'), 'export LOOPGRID_INSTANCE=a\n');
});
