/** What a policy would have made of calls that are already recorded. */
import type { Verdict } from '../evidence/payloads.ts';
import type { Summary } from '../evidence/summary.ts';
import { evaluate } from './evaluate.ts';
import type { Policy } from './policy.ts';

const EXAMPLES = 5;

export interface Replay {
  calls: number;
  would_stop: number;
  /** Against the verdict that each call got at the time. */
  newly_stopped: number;
  newly_passed: number;
  /** Calls that the gate never classified, or whose amount no rule was reading at the time. */
  not_replayed: number;
  /** The most frequent first. */
  rules: { rule_id: string | null; effect: string; verdict: Verdict; calls: number; examples: string[] }[];
  /** The policy's labels that no recorded call has. A label is matched only when a call is made. */
  unseen_labels: string[];
}

export async function replay(policy: Policy, calls: AsyncIterable<Summary>): Promise<Replay> {
  const totals = { calls: 0, would_stop: 0, newly_stopped: 0, newly_passed: 0, not_replayed: 0 };
  const rules = new Map<string, Replay['rules'][number]>();
  const unseen = new Set(Object.keys(policy.labels));
  for await (const { decision_id, tool, effects, amounts, verdict: recorded } of calls) {
    totals.calls++;
    for (const effect of effects) unseen.delete(effect);
    const { verdict, rule_id, effect } = evaluate(policy, { tool: tool ?? '', effects, amounts });
    if (effects.length === 0 || (verdict === 'manual_review_required' && recorded !== verdict)) {
      totals.not_replayed++;
      continue;
    }
    const wasStopped = recorded !== null && recorded !== 'auto_allowed';
    if (verdict === 'auto_allowed') {
      if (wasStopped) totals.newly_passed++;
      continue;
    }
    totals.would_stop++;
    if (!wasStopped) totals.newly_stopped++;
    const key = `${rule_id} ${effect} ${verdict}`;
    const tally = rules.get(key) ?? { rule_id, effect, verdict, calls: 0, examples: [] };
    if (++tally.calls <= EXAMPLES) tally.examples.push(decision_id);
    rules.set(key, tally);
  }
  return { ...totals, rules: [...rules.values()].sort((a, b) => b.calls - a.calls), unseen_labels: [...unseen] };
}
