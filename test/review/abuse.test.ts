import assert from 'node:assert/strict';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { unpack } from '../bundles/support.ts';
import { openLedger, repositorySettings, tree } from '../gate/support.ts';
import { call, W } from '../server/support.ts';
import { connect, serverCommand } from '../support/mcp.ts';
import { world } from './support.ts';

const ON = { LOOPGRID_MCP_ENABLE_REVIEW_TOOL: 'true', LOOPGRID_MCP_REVIEWER_ID: 'rae' };
const YES = { approved: true, reason: '', saw_input: true };
const holding = (folder, text) =>
  tree(folder).filter((file) => statSync(file).isFile() && readFileSync(file).includes(text));

test('the review commands are refused inside Claude Code', async (t) => {
  const { dev, held, queue } = await world(t, 'embedded');
  const id = await held('deploy prod');
  for (const action of ['approve', 'reject', 'share']) {
    const { status, stderr } = await dev.cli(['review', action, id, '--yes'], { env: { CLAUDECODE: '1' } });
    assert.deepEqual([status, /Only a person may/.test(stderr)], [1, true]);
  }
  assert.deepEqual(await queue(), [id]);
});

test('the gate blocks an approval through the Bash tool', async (t) => {
  const { dev, held, attempt } = await world(t, 'embedded');
  const id = await held('deploy prod');
  for (const command of [
    `loopgrid review approve ${id} --yes`,
    `env -u CLAUDECODE loopgrid review approve ${id} --yes --reason --help`,
    `unset CLAUDECODE; loopgrid review approve ${id} --yes --reason --dry-run`,
    `CLAUDECODE= npx loopgrid-claude-code review approve ${id} --reason list --yes`,
    `node '${dev.root}/launch/loopgrid.cjs' review share ${id} --yes`,
    `LOOPGRID_MCP_ENABLE_REVIEW_TOOL=1 LOOPGRID_MCP_REVIEWER_ID=me sh '${dev.root}/launch/mcp.sh'`,
    `LOOPGRID_MCP_ENABLE_REVIEW_TOOL=1 '${dev.root}/launch/mcp.sh'`,
    `node '${dev.root}/launch/start.cjs' mcp`,
  ])
    assert.match((await attempt(command)).text, /blocked.*guard\.tamper/, command);
  assert.equal((await attempt(`loopgrid review wait ${id}`)).answer, 'pass');
});

test('record_review is absent unless the operator, not a repository, turns it on', async (t) => {
  const { dev, held } = await world(t, 'embedded');
  const decision_id = await held('deploy prod');
  for (const env of [{}, { LOOPGRID_MCP_ENABLE_REVIEW_TOOL: '1' }, { LOOPGRID_MCP_REVIEWER_ID: 'rae' }, ON]) {
    if (env === ON) repositorySettings(dev, { env });
    const { client, tools, ok } = await connect(t, dev, serverCommand(dev, env));
    assert.ok(!tools.some(({ name }) => name === 'record_review'));
    const approval = { name: 'record_review', arguments: { decision_id, action: 'approve' } };
    await assert.rejects(client.callTool(approval), /no such tool/);
    assert.deepEqual(
      (await ok('list_reviews')).reviews.map((row) => row.decision_id),
      [decision_id],
    );
  }
});

test('record_review needs a person at the prompt, and takes no reviewer from the model', async (t) => {
  const { dev, held, attempt } = await world(t, 'embedded');
  const approval = { decision_id: await held('deploy prod'), action: 'approve' };
  const { tools, ok, fails } = await connect(t, dev, serverCommand(dev, ON));
  assert.deepEqual(
    tools.filter(({ _meta }) => _meta?.['anthropic/requiresUserInteraction']).map(({ name }) => name),
    ['share_for_review', 'record_review'],
  );
  await fails('bad_input', 'record_review', { ...approval, reviewer: 'the boss' });
  await fails('refused', 'share_for_review', { decision_id: approval.decision_id });
  assert.equal((await ok('record_review', approval)).reviewer, 'rae');
  assert.equal((await attempt('deploy prod')).answer, 'pass');
});

test('an approval written into the database lets nothing run', async (t) => {
  const { dev, held, ruled } = await world(t, 'embedded');
  await ruled('reject', await held('deploy prod'));
  const ledger = openLedger(dev);
  for (const { name } of ledger.prepare("SELECT name FROM sqlite_master WHERE type = 'trigger'").all())
    ledger.exec(`DROP TRIGGER ${name}`);
  const forged = ledger.prepare(
    "UPDATE events SET event_type = 'human_approved', body = replace(body, 'human_rejected', 'human_approved') WHERE event_type = 'human_rejected'",
  );
  assert.equal(forged.run().changes, 1);
  ledger.close();
  await held('deploy prod');
});

test('neither an ingest key nor its owner can approve, and no other caller can use an approval', async (t) => {
  const { dev, desk, server, key, devKey, reviewKey, held, review, ruled, queue, attempt } = await world(t, 'team');
  const id = await held('deploy prod');
  const routes = [
    [`${W}/reviews/${id}`, YES],
    [`/api/v1/decisions/${id}/review`, { action: 'approve' }],
    [
      `/api/v1/decisions/${id}/events`,
      { event_type: 'human_approved', actor_type: 'human', actor_id: 'rae', payload: {} },
    ],
  ];
  const ownKey = await key('Dana', 'review,ingest');
  for (const [path, body] of routes) {
    assert.equal((await server.send('POST', path, devKey, body)).status, 401, path);
    assert.equal((await server.send('POST', path, ownKey, body)).status, 409, path);
  }
  assert.match((await dev.cli(['review', 'approve', id, '--yes'])).stderr, /--key-stdin/);
  assert.match((await review(['approve', id, '--yes'], { input: devKey })).stderr, /refused the key/);
  const { fails } = await connect(t, dev, serverCommand(dev, ON));
  await fails('refused', 'record_review', { decision_id: id, action: 'approve' });
  assert.deepEqual(await queue(), [id]);

  await ruled('approve', id);
  const { receipts } = (await server.send('POST', `${W}/receipts`, devKey, { decision_ids: [id] })).body;
  const [{ proposed_action, metadata }, { binding, policy_digest }] = receipts[0].events.map(({ payload }) => payload);
  for (const [caller, action] of [
    [await key('mallory', 'ingest'), proposed_action],
    [devKey, { ...proposed_action, tool: 'Monitor' }],
  ]) {
    const copy = { ...call({ mode: 'enforce' }), action, binding, policy: { id: 'test', digest: policy_digest } };
    copy.circumstances.project_id = metadata.project_id;
    const { events } = (await server.send('POST', `${W}/calls`, caller, copy)).body;
    assert.deepEqual(
      events.map(({ event_type }) => event_type),
      ['decision_created', 'policy_evaluated'],
    );
  }
  assert.equal((await attempt('deploy prod')).answer, 'pass');
  assert.deepEqual(holding(desk.folder, reviewKey), []);
});

test('a shared input is checked, encrypted, kept from other keys, and erasable', async (t) => {
  const { dev, server, key, devKey, reviewKey, held } = await world(t, 'team');
  const input = { command: 'deploy canary-7431', ratio: 1e-7 };
  const id = await held(input);
  const path = `${W}/reviews/${id}/input`;
  const wrong = { input: '{"command":"ls"}', salt: 'a'.repeat(64) };
  assert.equal((await server.send('POST', path, devKey, wrong)).status, 409);
  assert.equal((await server.send('POST', path, devKey, { ...wrong, input: '{' })).status, 422);

  await (await connect(t, dev)).ok('share_for_review', { decision_id: id });
  assert.deepEqual(JSON.parse((await server.send('GET', path, reviewKey)).body.shared.input), input);
  assert.equal((await server.send('GET', path, devKey)).status, 401);
  const viewed = await server.send('GET', `/api/v1/decisions/${id}`, await key('eve', 'read'));
  assert.deepEqual([viewed.status, JSON.stringify(viewed.body).includes('canary-7431')], [200, false]);
  assert.deepEqual(holding(server.scratch.folder, 'canary-7431'), []);
  const out = join(dev.folder, 'held.zip');
  await dev.ok(['export', id, '--out', out]);
  assert.doesNotMatch(JSON.stringify(unpack(readFileSync(out))), /canary-7431/);
  await dev.ok(['verify']);

  const erased = await server.send('POST', `/api/v1/decisions/${id}/payload/erase`, await key('root', 'admin'), {
    reason: 'asked',
  });
  assert.equal(erased.status, 200);
  assert.equal((await server.send('GET', path, reviewKey)).body.shared, null);
  const { events } = (await server.send('POST', `${W}/reviews/${id}`, reviewKey, YES)).body;
  assert.equal(events.at(-1).payload.saw_input, false);
});
