/** Hooks and instances, where they meet the resident gate and the console. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { serving } from '../console/support.ts';
import { startResident } from '../support/resident.ts';
import { answerOf, governed } from '../support/scratch.ts';
import { answering, declare, HOLD, hooked, recorded } from './support.ts';

test('a hook that is declared while the resident gate runs is asked about the next call', async (t) => {
  const scratch = await governed();
  const server = await startResident(scratch);
  t.after(() => server.kill());
  assert.equal(answerOf(await scratch.bash('ls').pre()), 'pass');
  declare(scratch, [answering('freeze', 'call_start', { proceed: false, reason: 'Frozen.' })]);
  for (const _ of ['with a refresh', 'and without']) assert.match((await scratch.bash('ls').pre()).stderr, /Frozen/);
});

test('hooks hear of a review in the console', async (t) => {
  const source = 'export function state_changed() { throw new Error("heard"); }';
  const scratch = await hooked([{ name: 'listener', source }], 'enforce', HOLD);
  const [id] = /dec_\w+/.exec((await scratch.bash('ls').pre()).stderr);
  const served = await serving(scratch);
  t.after(served.stop);
  assert.ok(!(await recorded(scratch)).includes('hooks.failed'));
  const body = { approve: true, reason: '', saw_input: false };
  assert.equal(
    (await served.send(`/api/decisions/${id}/review`, { credential: await served.signIn(), body })).status,
    200,
  );
  assert.ok((await recorded(scratch)).includes('hooks.failed'));
});

test('the console’s timeline is filtered by instance', async (t) => {
  const scratch = declare(await governed(), [], { instance: { name: 'laptop' } });
  await scratch.bash('ls').pre();
  const served = await serving(scratch);
  t.after(served.stop);
  const credential = await served.signIn();
  const found = async (name) =>
    JSON.stringify((await served.send(`/api/timeline?instance=${name}`, { credential })).body).includes('"Bash"');
  assert.deepEqual([await found('laptop'), await found('runner')], [true, false]);
});
