import assert from 'node:assert/strict';
import { test } from 'node:test';
import { API, ok, protocolCore, refusal, W } from './support.ts';

test('a YAML policy judges the tool, effects and amounts of a proposed action', async (t) => {
  const core = await protocolCore(t);
  const yaml = `id: team
extends: default
rules:
  - { id: refunds, tools: [refund], amount: { field: total, auto_approve_max: 5, hard_limit: 10 } }`;
  await ok(core.post(`${W}/policies/apply`, { yaml }, core.admin));
  for (const [action, expected] of [
    ['{"tool":"Bash"}', 'auto_allowed'],
    ['{"tool":"Bash","effects":["guard.tamper"]}', 'blocked'],
    ['{"tool":"refund","total":5.0}', 'auto_allowed'],
    ['{"tool":"refund","total":6}', 'human_approval_required'],
    ['{"tool":"refund","total":true}', 'manual_review_required'],
  ]) {
    const verdict = await ok(core.post(`${W}/policies/evaluate`, `{"policy_id":"team","proposed_action":${action}}`));
    assert.equal(verdict.decision, expected, action);
  }
});

test('each new version is an event in the chain, and no rule can take a YAML policy’s id', async (t) => {
  const core = await protocolCore(t);
  const terms = { policy_id: 'p', name: 'P', version: '1', rule: { type: 'amount_threshold' } };
  assert.equal(await refusal(core.post(`${W}/policies`, terms)), '401');
  const { policy_digest } = await ok(core.post(`${W}/policies`, terms, core.admin));
  assert.equal(await refusal(core.post(`${W}/policies`, { ...terms, policy_id: 'default' }, core.admin)), '409');
  const [{ source, agent, proposed_action }] = await ok(core.get(`${API}/decisions?limit=1`));
  assert.deepEqual([source, agent.id, proposed_action.policy_digest], ['operator', 'admin', policy_digest]);
  assert.equal(await core.intact(), true);
});
