/** A second person's ruling on a held decision, and the decisions that await one. */
import { Failure } from '../base/failure.ts';
import { AWAITING_REVIEW, type Chain, lifecycleFailure } from '../core/chain.ts';
import type { SignedEvent } from '../evidence/event.ts';
import { awaitsReview, lifecycleRefusal, REVIEWS } from '../evidence/lifecycle.ts';
import { sourceOf } from '../evidence/summary.ts';
import type { ApiKey } from './api-keys.ts';
import { shownEvent, viewDecision } from './decision-views.ts';
import { makerOf, sameOwner } from './makers.ts';
import { appendPrivately, type Submission } from './privacy.ts';
import { type Events, findDecision, type Visit } from './visit.ts';

/** The reviewer is the key's owner, whatever the request says, and `approved` follows from the event's type. */
export function asReviewBy({ owner }: ApiKey, sent: Omit<Submission, 'actor'>): Submission {
  const approved = sent.type === 'human_adjudicated' ? undefined : sent.type === 'human_approved';
  return { ...sent, actor: { type: 'human', id: owner }, payload: { ...sent.payload, approved, reviewer: owner } };
}

/** People may reject what they proposed, and no more: an adjudication also reads as leave to go on. */
export async function appendReview(
  { team, caller }: Visit,
  chain: Chain,
  history: Events,
  review: Submission,
): Promise<SignedEvent> {
  const refusal = lifecycleRefusal(history, review.type);
  if (refusal) throw lifecycleFailure(refusal);
  const maker = await makerOf(chain.store, history[0]);
  if (review.type !== 'human_rejected' && maker && sameOwner(maker.owner, caller.owner)) {
    throw new Failure('refused', 'A key of yours made this decision, so someone else must review it');
  }
  return appendPrivately(team, chain, history, sourceOf(history[0]) ? { ...review, mode: 'redacted' } : review);
}

export function reviewDecision(
  visit: Visit,
  id: string | undefined,
  approve: boolean,
  reason: string,
): Promise<SignedEvent> {
  const review = asReviewBy(visit.caller, {
    type: approve ? 'human_approved' : 'human_rejected',
    payload: { reason },
  });
  return visit.workspace.core.extend(async (chain) => {
    const history = await findDecision(chain.store, id);
    if (!awaitsReview(history)) {
      const reviewed = history.some(({ event_type }) => REVIEWS.includes(event_type));
      throw new Failure('refused', reviewed ? 'Decision already reviewed' : 'Decision is not awaiting human approval');
    }
    return shownEvent(visit.team, chain.store, await appendReview(visit, chain, history, review));
  });
}

/** Newest first, however old: the cost is that of the queue, not of the ledger. */
export async function reviewQueue(visit: Visit, page: { before?: number; limit?: number }): Promise<object[]> {
  const waiting = (await visit.workspace.store.read((reader) => reader.records(AWAITING_REVIEW)))
    .map(({ id, value }) => ({ id, seq: Number(value) }))
    .filter(({ seq }) => seq < (page.before ?? Number.POSITIVE_INFINITY))
    .sort((a, b) => b.seq - a.seq)
    .slice(0, page.limit);
  const queue: object[] = [];
  for (const { id, seq } of waiting) {
    const { summary } = await viewDecision(visit, id);
    const { decision_type, created_at, agent, proposed_action: action, policy, caller, call } = summary;
    queue.push({ decision_id: id, decision_type, created_at, agent, action, policy, seq, caller, call });
  }
  return queue;
}
