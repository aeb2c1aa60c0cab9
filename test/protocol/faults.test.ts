/** Each fault of LoopGrid v0.8 that its specification records. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { digestOf } from '../../src/evidence/hash.ts';
import { DEFAULT_WORKSPACE } from '../../src/team/team.ts';
import { API, MODES, ok, protocolCore, refusal, W } from './support.ts';

test('an ingest key cannot write a review or an erasure', async (t) => {
  const core = await protocolCore(t);
  const id = await core.judged(720);
  for (const type of ['human_approved', 'human_rejected', 'human_adjudicated', 'payload_erased']) {
    assert.equal(await refusal(core.append(id, type)), '401', type);
  }
  assert.equal(await refusal(core.review(id, 'approve', core.dev)), '401');
  assert.deepEqual(await core.queue(), [id]);
});

test('only the Core’s own verdict on that decision’s action is recorded, in every mode', async (t) => {
  const core = await protocolCore(t);
  const [proposed_action, authority] = [{ amount: 400 }, { limit_usd: 100 }];
  const genuine = await core.evaluate(proposed_action, { authority });
  const ofAnother = await core.evaluate({ amount: 1 }, { authority });
  for (const privacy_mode of MODES) {
    const id = await core.create({ proposed_action, authority, privacy_mode });
    for (const forged of [
      {},
      { decision: 'auto_allowed' },
      { ...genuine, decision: 'auto_allowed' },
      { ...genuine, shadow_decision: 'auto_allowed' },
      ofAnother,
      { ...ofAnother, input_commitment: genuine.input_commitment },
      await core.evaluate(proposed_action),
    ]) {
      assert.equal(await refusal(core.append(id, 'policy_evaluated', forged)), '409 verdict_not_bound');
    }
    await ok(core.append(id, 'policy_evaluated', genuine));
  }
});

test('a verdict of a policy version that is no longer in force is refused', async (t) => {
  const core = await protocolCore(t);
  const [proposed_action, made] = [{ amount: 400 }, []];
  const old = await core.evaluate(proposed_action);
  for (const privacy_mode of MODES) made.push(await core.create({ proposed_action, privacy_mode }));
  const rule = { type: 'amount_threshold', auto_approve_max: 10 };
  await ok(core.post(`${W}/policies`, { policy_id: 'refund-policy', name: 'Less', version: '18', rule }, core.admin));
  for (const id of made) assert.equal(await refusal(core.append(id, 'policy_evaluated', old)), '409 verdict_not_bound');
  await ok(core.append(made[0], 'policy_evaluated', await core.evaluate(proposed_action)));
});

test('the reviewer in the evidence is the key’s owner, by either route', async (t) => {
  const core = await protocolCore(t);
  const { review } = await ok(core.review(await core.judged(720)));
  assert.deepEqual([review.actor.id, review.payload.reviewer], ['alice', 'alice']);
  const [lie, as] = [{ reviewer: 'ceo', approved: true }, { actor_id: 'ceo' }];
  const event = await ok(core.append(await core.judged(720), 'human_rejected', lie, as, core.admin));
  assert.deepEqual(
    [event.actor, event.payload],
    [
      { type: 'human', id: 'admin' },
      { approved: false, reviewer: 'admin' },
    ],
  );
});

test('nobody approves a decision made with a key that they own', async (t) => {
  const core = await protocolCore(t);
  const own = await core.key(['admin'], 'Dev');
  const yaml = 'id: hold\ndefault: review';
  await ok(core.post(`${W}/policies/apply`, { yaml }, core.admin));
  const claim = await ok(
    core.post(`${W}/claims`, {
      project_id: null,
      project: null,
      instance: null,
      decision_type: 'refund',
      agent: { id: 'model' },
      action: { arguments_sha256: digestOf(1) },
      has_model_output: false,
      policy_id: 'hold',
    }),
  );
  for (const id of [claim.decision_id, ...(await Promise.all(MODES.map((mode) => core.judged(720, mode))))]) {
    assert.match((await core.review(id, 'approve', own)).body.detail, /someone else/);
    for (const type of ['human_approved', 'human_adjudicated']) {
      assert.equal(await refusal(core.append(id, type, {}, {}, own)), '409 refused');
    }
    await ok(core.review(id, 'reject', own));
  }
});

test('of racing reviews one is recorded, and racing writes do not fork the chain', async (t) => {
  const core = await protocolCore(t);
  const made = await Promise.all(Array.from({ length: 20 }, () => core.judged(720)));
  const replies = await Promise.all(['approve', 'reject', 'approve'].map((action) => core.review(made[0], action)));
  assert.deepEqual(replies.map(({ status }) => status).sort(), [200, 409, 409]);
  assert.equal(await core.intact(), true);
});

test('a reused idempotency key with another body is a 409', async (t) => {
  const core = await protocolCore(t);
  const body = { decision_type: 'refund', idempotency_key: 'k', privacy_mode: 'proof_only', input: { n: 1 } };
  const id = await core.create(body);
  assert.equal((await ok(core.post(`${API}/decisions`, body))).idempotent_replay, true);
  const keyed = { idempotency_key: 'e' };
  const event = await ok(core.append(id, 'tool_executed', { n: 1 }, keyed));
  assert.deepEqual(await ok(core.append(id, 'tool_executed', { n: 1 }, keyed)), event);
  for (const reuse of [
    core.post(`${API}/decisions`, { ...body, input: { n: 2 } }),
    core.post(`${API}/decisions`, { ...body, privacy_mode: 'full' }),
    core.post(`${API}/decisions`, { ...body, ...keyed }),
    core.append(id, 'tool_executed', { n: 2 }, keyed),
    core.append(id, 'tool_result', { n: 1 }, keyed),
    core.append(id, 'tool_executed', { n: 1 }, { ...keyed, actor_id: 'another' }),
    core.append(await core.create({ privacy_mode: 'proof_only' }), 'tool_executed', { n: 1 }, keyed),
  ]) {
    assert.equal(await refusal(reuse), '409 idempotency_conflict');
  }
});

test('a held decision can be reviewed under proof_only and after erasure', async (t) => {
  const core = await protocolCore(t);
  for (const mode of MODES) {
    const id = await core.judged(720, mode);
    await ok(core.erase(id));
    const request = () => core.append(id, 'tool_requested', {}, { idempotency_key: mode });
    assert.equal(await refusal(request()), '409 approval_required');
    assert.deepEqual(await core.queue(), [id]);
    await ok(core.review(id));
    await ok(request());
  }
});

test('a request or result against a block is refused and kept as an incident, once', async (t) => {
  const core = await protocolCore(t);
  for (const mode of MODES) {
    const id = await core.judged(2000, mode);
    await ok(core.erase(id));
    for (const type of ['tool_requested', 'tool_result', 'tool_result']) {
      assert.equal(await refusal(core.append(id, type, {}, { idempotency_key: mode + type })), '409 action_blocked');
    }
    const { events, summary } = await core.show(id);
    const incidents = events.filter(({ event_type }) => event_type === 'incident_flagged');
    assert.deepEqual(
      incidents.map(({ payload }) => payload.refused),
      ['tool_requested', 'tool_result'],
    );
    assert.equal(summary.lifecycle.state, 'blocked');
    await core.bundle(id);
  }
});

test('manual_review_required stops execution until it is approved', async (t) => {
  const core = await protocolCore(t);
  const id = await core.judged('25');
  assert.equal(await refusal(core.append(id, 'tool_executed')), '409 approval_required');
  assert.deepEqual(await core.queue(), [id]);
  await ok(core.review(id));
  await ok(core.append(id, 'tool_executed'));
});

test('a limit of 0, a boolean or a negative amount allows nothing', async (t) => {
  const core = await protocolCore(t);
  for (const amount of [true, false, -1, -0.01, '1', null, [1]]) {
    assert.equal((await core.evaluate({ amount })).decision, 'manual_review_required', String(amount));
  }
  for (const limit_usd of [0, -5, true, '900']) {
    for (const amount of [0, 1]) {
      assert.equal((await core.evaluate({ amount }, { authority: { limit_usd } })).decision, 'blocked');
    }
  }
  const policy = (limits) =>
    core.post(
      `${W}/policies`,
      { policy_id: 'p', name: 'P', version: '1', rule: { type: 'amount_threshold', ...limits } },
      core.admin,
    );
  assert.equal(await refusal(policy({ hard_limit: true })), '422');
  assert.equal(await refusal(policy({ auto_approve_max: -1 })), '422');
  await ok(policy({ auto_approve_max: 10, hard_limit: 0 }));
  assert.equal((await core.evaluate({ amount: 1 }, { policy_id: 'p' })).decision, 'blocked');
});

test('another workspace’s decision is a plain 404', async (t) => {
  const core = await protocolCore(t);
  const stranger = await core.team.createWorkspace({ ...DEFAULT_WORKSPACE, workspace_id: 'other' }, 'eve');
  const id = await core.judged(720);
  const body = { event_type: 'tool_result', action: 'approve' };
  for (const route of ['GET ', 'GET /verify', 'GET /evidence', 'POST /events', 'POST /review', 'POST /payload/erase']) {
    const [method, path] = route.split(' ');
    const ask = (which, key) =>
      core.send(method, `${API}/decisions/${which}${path}`, key, method === 'POST' ? body : undefined);
    const reply = await ask(id, stranger);
    assert.equal(reply.status, 404);
    assert.deepEqual(reply, await ask(`dec_${'0'.repeat(24)}`, stranger));
    assert.equal((await ask('dec_none')).status, 401);
  }
  assert.deepEqual(await ok(core.get(`${API}/reviews`, stranger)), []);
});

test('a decision in an unknown workspace creates nothing', async (t) => {
  const core = await protocolCore(t);
  assert.equal(
    await refusal(core.post(`${API}/decisions`, { decision_type: 't', workspace_id: 'new' }, core.admin)),
    '403',
  );
  assert.equal(await core.team.backend.store('new').read((reader) => reader.last()), undefined);
  assert.equal((await core.team.backend.findRecords('workspace')).length, 1);
});

test('a numeric agent id, NaN, a lone surrogate or deep nesting is a 422 and leaves the chain alone', async (t) => {
  const core = await protocolCore(t);
  const id = await core.judged(720);
  const before = await ok(core.get(`${API}/integrity/verify`));
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  for (const bad of ['NaN', '1e999', '"\\ud800"', '{"\\udc00":1}', nested(150), nested(200_000)]) {
    for (const [path, body] of [
      [`${API}/decisions`, `{"decision_type":"t","input":{"x":${bad}}}`],
      [`${API}/decisions/${id}/events`, `{"event_type":"model_completed","payload":{"x":${bad}}}`],
      [`${API}/decisions/${id}/review`, `{"action":"approve","reason":${bad}}`],
      [`${API}/decisions/${id}/payload/erase`, `{"reason":${bad}}`],
      [`${W}/policies/evaluate`, `{"policy_id":"refund-policy","proposed_action":{"amount":${bad}}}`],
      [`${W}/policies`, `{"policy_id":"p","name":"P","version":"1","rule":{"x":${bad}}}`],
    ]) {
      assert.equal(await refusal(core.post(path, body, core.admin)), '422', `${path} ${bad.slice(0, 12)}`);
    }
  }
  assert.equal(await refusal(core.post(`${API}/decisions`, { decision_type: 't', agent: { id: 7 } })), '422');
  assert.deepEqual(await ok(core.get(`${API}/integrity/verify`)), before);
});

test('a long ledger neither hides an old pending decision nor adds to what a decision’s routes read', async (t) => {
  const core = await protocolCore(t);
  const { store, core: authority } = core.team.workspace('default');
  const oldest = await core.judged(720);
  const opening = {
    source: 'operator',
    decision_type: 'filler',
    agent: { id: 'x' },
    proposed_action: {},
    metadata: {},
  };
  const grow = (count) =>
    authority.extend(async (chain) => {
      for (let made = 0; made < count; made++) await chain.open(opening);
    });
  let rows = 0;
  const counting =
    (method) =>
    async (...args) => {
      const found = await method(...args);
      rows += [found].flat().length;
      return found;
    };
  const { read } = store;
  store.read = (work) =>
    read((reader) => work(new Proxy(reader, { get: (own, name) => counting(own[name].bind(own)) })));
  const cost = async () => {
    rows = 0;
    for (const path of ['', '/verify', '/evidence']) await ok(core.get(`${API}/decisions/${oldest}${path}`));
    assert.deepEqual(await core.queue(), [oldest]);
    return rows;
  };
  await grow(20);
  const small = await cost();
  await grow(1000);
  assert.ok(small > 0);
  assert.equal(await cost(), small);
  const newest = await core.judged(720);
  assert.deepEqual(await core.queue('?limit=1'), [newest]);
  assert.deepEqual(await core.queue(`?before=${(await core.show(newest)).summary.seq}`), [oldest]);
});
