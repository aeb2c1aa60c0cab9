import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { KeyFile } from '../../src/core/key-file.ts';
import { answerOf, Scratch, write } from '../support/scratch.ts';
import { connected, frontedTeam, listen, optionsFor, outcomes, reply } from './support.ts';

/** Each makes the fault, given a Core that has behaved so far, and names the gap that it must leave. */
const FAULTS = {
  hangs: ['deadline', () => () => {}],
  trickles: [
    'deadline',
    () => (_, response) => {
      const timer = setInterval(() => response.write(' '), 100);
      response.writeHead(200).on('close', () => clearInterval(timer));
    },
  ],
  redirects: [
    'bad_reply',
    ({ elsewhere }) =>
      (sent, response) =>
        reply(response, 307, '', { location: elsewhere.url + sent.path }),
  ],
  'answers 429': [
    'core_unavailable',
    () => (_, response) => reply(response, 429, { detail: 'slow' }, { 'retry-after': '60' }),
  ],
  'answers 500': ['core_unavailable', () => (_, response) => reply(response, 500, 'Internal Server Error')],
  'changes its key': [
    'core_key_changed',
    async ({ t }) => {
      const other = await frontedTeam(t);
      return (sent, response) => other.pass({ ...sent, headers: { 'x-loopgrid-key': other.key } }, response);
    },
  ],
  'returns another call’s verdict': [
    'verdict_not_bound',
    ({ core }) => {
      const earlier = core.seen.findLast(({ path }) => path.endsWith('/calls'));
      return (_, response) => core.pass(earlier, response);
    },
  ],
  'judges other effects': [
    'verdict_not_bound',
    ({ core }) =>
      (sent, response) =>
        core.pass({ ...sent, body: sent.body.replace('git.discard', 'shell.run') }, response),
  ],
  'alters its verdict': [
    'bad_reply',
    ({ core }) =>
      async (sent, response) =>
        reply(
          response,
          200,
          JSON.stringify((await core.forward(sent)).body).replace(/"decision":"\w+"/, '"decision":"auto_allowed"'),
        ),
  ],
};

test('a Core that misbehaves gets a denial within 10 s, and the key goes nowhere else', async (t) => {
  const elsewhere = await listen(t, (_, response) => reply(response, 200, {}));
  const cases = await Promise.all(
    Object.entries(FAULTS).map(async ([name, [gap, make]]) => {
      const { core, scratch } = await connected(t);
      assert.equal(answerOf(await scratch.bash('ls').pre()), 'pass');
      core.fault = await make({ t, core, elsewhere });
      return { name, gap, core, scratch };
    }),
  );
  await Promise.all(
    cases.map(async (each) => {
      const started = Date.now();
      const ran = await each.scratch.bash('git reset --hard').pre();
      assert.equal(answerOf(ran), 'deny', each.name);
      assert.ok(Date.now() - started < 10_000, each.name);
      assert.match(ran.stderr, /could not be judged/, each.name);
    }),
  );
  assert.deepEqual(elsewhere.seen, []);
  await Promise.all(
    cases.map(async ({ name, gap, core, scratch }) => {
      core.fault = undefined;
      await scratch.ok(['sync']);
      assert.equal(outcomes(await core.calls())[1], `${gap} denied`, name);
    }),
  );
});

test('a signed rotation is followed, and a lost key’s replacement only on a person’s word', async (t) => {
  const { core, scratch } = await connected(t);
  const authority = core.team.team.workspace('default').core;
  const before = scratch.bash('ls');
  await before.pre();
  const { to } = await authority.rotateKey('admin', false);
  await before.post();
  assert.equal(answerOf(await scratch.bash('ls').pre()), 'pass');
  assert.equal(await scratch.ok(['key', 'show']), to.pem);

  new KeyFile(join(core.team.folder, 'signing-key.pem')).setAside();
  const recovered = await authority.rotateKey('admin', true);
  assert.match((await scratch.bash('ls').pre()).stderr, /replaced a lost key.*--public-key/);
  assert.equal((await scratch.cli(['connect', core.url])).status, 1);
  await scratch.ok(['connect', core.url, '--public-key', write(join(scratch.folder, 'key.pem'), recovered.to.pem)]);
  assert.equal(answerOf(await scratch.bash('ls').pre()), 'pass');
  await scratch.ok(['sync']);
  assert.match(await scratch.ok(['verify']), /^VERIFIED/);
});

test('a service key goes only to the origin that it was first used with', async (t) => {
  const [first, second] = [await frontedTeam(t), await frontedTeam(t)];
  const scratch = new Scratch();
  await scratch.ok(['enable', 'enforce']);
  assert.equal(answerOf(await scratch.bash('ls').pre({ env: optionsFor(first.url, first.key) })), 'pass');
  const moved = await scratch.bash('ls').pre({ env: optionsFor(second.url, first.key) });
  assert.match(moved.stderr, /first used with/);
  assert.equal((await scratch.cli(['sync', '--wait', '0'])).status, 1);
  assert.equal(JSON.stringify(second.seen).includes(first.key), false);
});

test('a key that can review or administer is refused, from connect and from the plugin option', async (t) => {
  const core = await frontedTeam(t);
  const scratch = new Scratch();
  await scratch.ok(['enable', 'enforce']);
  for (const key of [core.team.admin, await core.team.key(['ingest', 'review'])]) {
    assert.match((await scratch.cli(['connect', core.url, '--key-stdin'], { input: key })).stderr, /review or admin/);
    assert.match((await scratch.bash('ls').pre({ env: optionsFor(core.url, key) })).stderr, /review or admin/);
  }
  assert.equal(JSON.parse(await scratch.ok(['status', '--json'])).core, 'embedded');
  assert.deepEqual(await core.calls(), []);
});
