/** LoopGrid v0.8's one rule. The comparison is that of our own policies; only the limits and the words are v0.8's. */
import { NumberToken } from '../evidence/canonical.ts';
import type { Payload } from '../evidence/event.ts';
import type { Verdict } from '../evidence/payloads.ts';
import { judgeAmount } from '../policy/evaluate.ts';

export const AMOUNT_THRESHOLD = 'amount_threshold';

const REASONS: Partial<Record<Verdict, string>> = {
  manual_review_required: 'amount_missing_or_invalid',
  blocked: 'action_exceeds_authorized_limit',
  human_approval_required: 'action_exceeds_auto_approval_threshold',
  auto_allowed: 'action_within_auto_approval_threshold',
};

export function numberIn(value: unknown): number | undefined {
  const number = value instanceof NumberToken ? value.toJSON() : value;
  return typeof number === 'number' && Number.isFinite(number) ? number : undefined;
}

/** A limit that is stated but unusable allows nothing. */
function limitIn(value: unknown): number[] {
  return value === undefined || value === null ? [] : [Math.max(0, numberIn(value) ?? 0)];
}

const asDouble = (value: number): NumberToken => new NumberToken(value.toExponential());

/** The `decision` and `reason` of a verdict, and the figures behind them. */
export function judgeByRule(rule: Payload, action: Payload, authority: Payload): Payload {
  if (rule.type !== AMOUNT_THRESHOLD) return { decision: 'manual_review_required', reason: 'unsupported_policy_rule' };
  const field = typeof rule.field === 'string' ? rule.field : 'amount';
  const value = numberIn(action[field]);
  const [auto_approve_max = 0] = limitIn(rule.auto_approve_max);
  const limits = [rule.hard_limit, authority.limit_usd].flatMap(limitIn);
  const hard_limit = limits.length > 0 ? Math.min(...limits) : undefined;
  const { verdict } = judgeAmount(
    { field, auto_approve_max, hard_limit },
    value === undefined ? [] : [{ field, value }],
  );
  return {
    decision: verdict,
    reason: REASONS[verdict],
    ...(verdict !== 'manual_review_required' && {
      amount: action[field],
      human_approval_threshold: asDouble(auto_approve_max),
      hard_limit: asDouble(hard_limit ?? 0),
    }),
  };
}
