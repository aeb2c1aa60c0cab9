/**
 * What the model reports through MCP. The source, the event types and the actors' prefix are fixed here and differ
 * from a hook's, so no choice of arguments can make a claim pass for a receipt.
 */

import { Failure } from '../base/failure.ts';
import type { SignedEvent } from '../evidence/event.ts';
import { type LifecycleRefusal, lifecycleRefusal } from '../evidence/lifecycle.ts';
import { CALL_DECISION_TYPE, SOURCES } from '../evidence/payloads.ts';
import { summarize } from '../evidence/summary.ts';
import { type Chain, decisionOf, historyOf, historyWithKey } from './chain.ts';
import type { Decision, DecisionClaim, EventClaim } from './core.ts';
import { appendVerdict, POLICY_CHANGE, policyInForce } from './policies.ts';

const claimed = (id: string): string => `claimed:${id}`;
const source = SOURCES.model;

/** Another program's viewer may show a decision's type and not its source. */
const RESERVED_TYPES: readonly string[] = [CALL_DECISION_TYPE, POLICY_CHANGE];

export async function claimDecision(
  chain: Chain,
  claim: DecisionClaim,
): Promise<{ decision: Decision; replayed: boolean }> {
  const key = claim.key && claimed(claim.key);
  const earlier = await historyWithKey(chain.store, key);
  if (earlier) return { decision: decisionOf(earlier), replayed: true };

  const { project_id, project, instance, caller } = claim;
  const decision_type = RESERVED_TYPES.includes(claim.decision_type)
    ? claimed(claim.decision_type)
    : claim.decision_type;
  const agent = { ...claim.agent, id: claimed(claim.agent.id) };
  const action = { ...claim.action, tool: claim.action.tool ?? claim.decision_type, effects: ['tool.other'] };
  const history = await chain.open(
    {
      source: 'model',
      decision_type,
      agent,
      proposed_action: action,
      metadata: { project_id, project, instance, caller },
    },
    key,
  );
  if (claim.has_model_output) {
    const payload = { source, arguments_sha256: action.arguments_sha256 };
    await chain.append(history, 'model_completed', { type: 'agent', id: agent.id }, payload);
  }
  if (claim.policy_id !== undefined) {
    await appendVerdict(chain, history, await policyInForce(chain.store, chain.workspace, claim.policy_id), action, {
      enforced: true,
    });
  }
  return { decision: decisionOf(history), replayed: false };
}

/** An action claimed against a denial is refused, but only after it is kept as an incident. */
export async function claimEvent(
  chain: Chain,
  decisionId: string,
  claim: EventClaim,
): Promise<SignedEvent | LifecycleRefusal> {
  const history = await historyOf(chain.store, decisionId);
  const payload = { ...claim.labels, arguments_sha256: claim.arguments_sha256, source };
  const id = claimed(claim.actor_id);
  const summary = summarize(history);
  if (summary.source !== 'model') {
    throw new Failure(
      'refused',
      'Only a decision made with record_decision takes claims. Hooks record tool calls themselves.',
    );
  }
  if (claim.kind === 'outcome') return chain.append(history, 'outcome_observed', { type: 'integration', id }, payload);
  const refusal = lifecycleRefusal(history, 'tool_executed');
  if (!refusal) return chain.append(history, 'tool_executed', { type: 'tool', id }, payload);
  await chain.append(
    history,
    'incident_flagged',
    { type: 'tool', id },
    { incident: 'claimed_against_denial', ...payload },
  );
  return refusal;
}
