import assert from 'node:assert/strict';
import { test } from 'node:test';
import { digestOf } from '../../src/evidence/hash.ts';
import { lifecycleRefusal, lifecycleState } from '../../src/evidence/lifecycle.ts';
import { redact } from '../../src/evidence/redaction.ts';

/** `policy_evaluated:blocked` is a verdict. */
const history = (steps) =>
  ['decision_created', ...steps.split(' ').filter(Boolean)].map((step) => {
    const [event_type, decision] = step.split(':');
    return { event_type, payload: decision ? { decision } : {} };
  });
const HELD = 'policy_evaluated:human_approval_required';

test('each lifecycle rule refuses what the protocol says, and no more', () => {
  for (const [steps, next, expected] of [
    ['policy_evaluated:auto_allowed', 'policy_evaluated', 'policy_already_evaluated'],
    ['', 'human_approved', 'review_without_policy'],
    ['policy_evaluated:auto_allowed', 'human_rejected', 'review_not_required'],
    [`${HELD} human_rejected`, 'human_approved', 'review_already_recorded'],
    ['policy_evaluated:blocked', 'tool_requested', 'action_blocked'],
    ['policy_evaluated:block', 'tool_result', 'action_blocked'],
    [HELD, 'tool_executed', 'approval_required'],
    [`${HELD} human_rejected`, 'mcp_tool_requested', 'approval_required'],
    [HELD, 'outcome_observed', 'approval_required'],
    ['policy_evaluated:auto_allowed', 'outcome_observed', 'execution_missing'],
    [`${HELD} human_approved`, 'tool_executed', undefined],
    [`${HELD} human_rejected`, 'outcome_observed', undefined],
    ['policy_evaluated:blocked', 'incident_flagged', undefined],
    ['policy_evaluated', 'tool_result', undefined],
    ['', 'outcome_observed', undefined],
  ]) {
    assert.equal(lifecycleRefusal(history(steps), next), expected, `${next} after ${steps}`);
  }
});

test('the lifecycle state is the first that fits', () => {
  for (const [steps, expected] of [
    ['', 'captured'],
    ['model_completed', 'model_captured'],
    ['policy_evaluated', 'policy_evaluated'],
    ['policy_evaluated:auto_allowed', 'authorized_awaiting_execution'],
    [HELD, 'awaiting_human_review'],
    [`${HELD} human_approved`, 'approved_awaiting_execution'],
    [`${HELD} human_rejected`, 'rejected'],
    ['policy_evaluated:auto_allowed tool_result', 'awaiting_outcome'],
    ['policy_evaluated:blocked', 'blocked'],
    ['policy_evaluated:blocked outcome_observed', 'evidence_complete'],
  ]) {
    assert.equal(lifecycleState(history(steps)), expected, steps);
  }
});

test('redaction replaces the values under sensitive keys, at any depth', () => {
  assert.deepEqual(redact({ tool: 'Bash', list: [{ 'Customer-Id': 7 }], body: null }), {
    tool: 'Bash',
    list: [{ 'Customer-Id': { redacted: true, sha256: digestOf(7), type: 'int' } }],
    body: { redacted: true, sha256: digestOf(null), type: 'NoneType' },
  });
});
