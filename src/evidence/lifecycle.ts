/** The order in which a decision's events may come, and where a decision stands, after LoopGrid v0.8. */
import type { EventBody, EventType } from './event.ts';

type History = readonly Pick<EventBody, 'event_type' | 'payload'>[];

export type LifecycleRefusal =
  | 'policy_already_evaluated'
  | 'review_without_policy'
  | 'review_not_required'
  | 'review_already_recorded'
  | 'action_blocked'
  | 'approval_required'
  | 'execution_missing';

const RULINGS: readonly EventType[] = ['human_approved', 'human_rejected'];
export const REVIEWS: readonly EventType[] = [...RULINGS, 'human_adjudicated'];
export const REQUESTS: readonly EventType[] = ['tool_requested', 'mcp_tool_requested'];
export const EXECUTIONS: readonly EventType[] = ['tool_executed', 'tool_result', 'mcp_tool_result'];

interface Standing {
  evaluated: boolean;
  /** The enforced verdict. A `shadow_decision` binds nothing. */
  verdict: unknown;
  review: EventType | undefined;
  executed: boolean;
}

function standing(history: History): Standing {
  const policy = history.find((event) => event.event_type === 'policy_evaluated');
  return {
    evaluated: policy !== undefined,
    verdict: policy?.payload.decision === 'block' ? 'blocked' : policy?.payload.decision,
    review: history.findLast((event) => REVIEWS.includes(event.event_type))?.event_type,
    executed: history.some((event) => EXECUTIONS.includes(event.event_type)),
  };
}

/** v0.8 lets `manual_review_required` run, so there an amount sent as text beats any limit. Here it waits too. */
function isHeld(verdict: unknown): boolean {
  return verdict === 'human_approval_required' || verdict === 'manual_review_required';
}

export function awaitsReview(history: History): boolean {
  const { verdict, review } = standing(history);
  return isHeld(verdict) && !review;
}

/** Why an event of this type may not follow `history`, if it may not. */
export function lifecycleRefusal(history: History, type: EventType): LifecycleRefusal | undefined {
  const { evaluated, verdict, review, executed } = standing(history);
  const needsApproval = isHeld(verdict);
  if (type === 'policy_evaluated' && evaluated) return 'policy_already_evaluated';
  if (RULINGS.includes(type)) {
    if (!evaluated) return 'review_without_policy';
    if (!needsApproval) return 'review_not_required';
    if (review && RULINGS.includes(review)) return 'review_already_recorded';
  }
  if (REQUESTS.includes(type) || EXECUTIONS.includes(type)) {
    if (verdict === 'blocked') return 'action_blocked';
    if (needsApproval && review !== 'human_approved') return 'approval_required';
  }
  if (type === 'outcome_observed') {
    if (needsApproval && !review) return 'approval_required';
    if (evaluated && verdict !== 'blocked' && review !== 'human_rejected' && !executed) return 'execution_missing';
  }
  return undefined;
}

/** Exactly v0.8's, since its bundles state it. */
export function lifecycleState(history: History): string {
  const { evaluated, verdict, review, executed } = standing(history);
  const has = (type: EventType): boolean => history.some((event) => event.event_type === type);
  if (has('outcome_observed')) return 'evidence_complete';
  if (verdict === 'blocked') return 'blocked';
  if (review === 'human_rejected') return 'rejected';
  if (executed) return 'awaiting_outcome';
  if (review) return 'approved_awaiting_execution';
  if (verdict === 'human_approval_required') return 'awaiting_human_review';
  if (verdict === 'auto_allowed') return 'authorized_awaiting_execution';
  if (evaluated) return 'policy_evaluated';
  return has('model_completed') ? 'model_captured' : 'captured';
}
