import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../support/mcp.ts';
import { answerOf, Scratch } from '../support/scratch.ts';
import { callsInProcess, connected, DOWN, frontedTeam, outcomes } from './support.ts';

const SILENT = { status: 0, stdout: '', stderr: '' };
const statusOf = async (scratch) => JSON.parse(await scratch.ok(['status', '--json']));

test('500 calls observed while the Core is down all arrive, once and in order', async (t) => {
  const { core, scratch } = await connected(t, 'observe');
  core.fault = DOWN;
  core.seen.length = 0;
  for (const call of [scratch.bash('ls'), scratch.bash('git reset --hard')])
    assert.deepEqual([await call.pre(), await call.post()], [SILENT, SILENT]);
  await callsInProcess(scratch, 498);
  assert.equal(core.seen.length, 0, 'no observing hook tried the network');

  const waiting = await scratch.log();
  assert.deepEqual(
    new Set(waiting.map(({ signatures, state }) => `${signatures} ${state}`)),
    new Set(['unsigned succeeded']),
  );
  assert.match(await scratch.ok(['log', '--limit', '1']), /not yet signed/);
  assert.equal((await scratch.cli(['sync', '--wait', '0'])).status, 1);
  assert.equal((await statusOf(scratch)).outbox[0].waiting, 1000);

  // The first answer is lost after the Core has recorded the batch, and two senders race.
  core.fault = async (sent, response) => {
    core.fault = undefined;
    await core.forward(sent);
    response.destroy();
  };
  await Promise.all([scratch.ok(['sync']), scratch.ok(['sync'])]);
  const arrived = await core.calls();
  assert.equal(arrived.length, 500);
  const facts = (calls) => calls.map((call) => [call.arguments_sha256, call.result_sha256, call.state, call.incidents]);
  assert.deepEqual(facts(arrived), facts(waiting));
  const signed = await scratch.log();
  assert.deepEqual(
    signed.map(({ decision_id, signatures }) => [decision_id, signatures]),
    arrived.map(({ decision_id }) => [decision_id, 'valid']),
  );
  assert.equal(JSON.parse(await scratch.ok(['verify', '--json'])).checked_events, 2000);
  assert.equal(
    JSON.parse(await scratch.ok(['show', waiting[0].decision_id, '--json'])).decision_id,
    signed[0].decision_id,
  );
});

describe('the outbox', { concurrency: 2 }, () => {
  test('an entry that is refused for good needs reconciliation and holds up nothing', async (t) => {
    const core = await frontedTeam(t);
    const scratch = new Scratch();
    await scratch.ok(['connect', core.url, '--key-stdin'], { input: core.key });
    await core.applyPolicy('id: team\nextends: default');
    await scratch.ok(['enable', 'observe', '--policy', 'team']);
    await scratch.bash('echo one').pre();
    await callsInProcess(scratch, 1);
    core.fault = (sent, response) =>
      core.pass({ ...sent, body: sent.body.replace('"id":"team"', '"id":"gone"') }, response);
    const first = await scratch.cli(['sync']);
    assert.equal(first.status, 1);
    assert.match(first.stdout, /1 refused \(There is no policy "gone"/);
    const [refused] = await scratch.log('--state', 'needs_reconciliation');
    assert.deepEqual(outcomes(await core.calls()), ['auto_allowed succeeded']);
    assert.match(await scratch.ok(['reconcile']), new RegExp(refused.decision_id));

    assert.equal((await scratch.cli(['sync', '--retry'])).status, 1);
    await scratch.ok(['reconcile', refused.decision_id, '--found', 'not_run']);
    await scratch.ok(['sync']);
    assert.deepEqual(outcomes(await scratch.log()), ['auto_allowed succeeded', 'null not_run']);
  });

  test('entries go only to the Core that they were made for', async (t) => {
    const { core: first, scratch } = await connected(t, 'observe');
    await callsInProcess(scratch, 1);
    const second = await frontedTeam(t);
    await scratch.ok(['connect', second.url, '--key-stdin'], { input: second.key });
    await callsInProcess(scratch, 2);
    await scratch.ok(['disconnect']);
    await scratch.ok(['sync']);
    assert.deepEqual([(await first.calls()).length, (await second.calls()).length], [1, 2]);
    assert.equal(JSON.stringify(second.seen).includes(first.key), false);
    assert.equal((await scratch.log()).length, 3);
  });

  test('a session’s end sends what waits, and does not wait for a Core that hangs', async (t) => {
    const { core, scratch } = await connected(t, 'observe');
    await callsInProcess(scratch, 2);
    let asked = 0;
    core.fault = () => {
      asked = Date.now();
    };
    assert.deepEqual(await scratch.hook('SessionEnd'), SILENT);
    assert.ok(asked === 0 || Date.now() - asked < 1500);
    core.fault = undefined;
    // A busy machine may use up one hook's time before it has sent anything.
    for (let tries = 0; tries < 5 && (await core.calls()).length === 0; tries++) await scratch.hook('SessionEnd');
    assert.equal((await core.calls()).length, 2);
    assert.equal(existsSync(`${scratch.state}/signing-key.pem`), false);
  });

  test('the MCP server delivers in the background, and sends claims to the Core', async (t) => {
    const { core, scratch } = await connected(t);
    const mcp = await connect(t, scratch);
    const call = scratch.bash('ls');
    assert.equal(answerOf(await call.pre()), 'pass');
    await call.post();
    for (let tries = 0; tries < 100 && (await core.calls())[0].state !== 'succeeded'; tries++) await sleep(100);
    assert.deepEqual(outcomes(await core.calls()), ['auto_allowed succeeded']);

    const { decision_id } = await mcp.ok('record_decision', {
      decision_type: 'refund',
      agent_id: 'a',
      proposed_action: {},
    });
    await mcp.ok('record_action', { decision_id, tool: 'refund' });
    const { events } = await core.team.team.workspace('default').core.decision(decision_id);
    assert.deepEqual(
      events.map(({ event_type }) => event_type),
      ['decision_created', 'tool_executed'],
    );
    assert.equal((await mcp.ok('get_evidence', { decision_id })).downloaded, true);
    assert.equal((await mcp.ok('verify_evidence', {})).verification.valid, true);
    assert.equal((await mcp.ok('get_status', {})).hooks_core, `${core.url}/default`);
  });
});
