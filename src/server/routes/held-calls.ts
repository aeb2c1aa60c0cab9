/** The routes by which this plugin's own client reviews held calls. Their schemas are in src/remote/wire.ts. */
import { pendingReviews } from '../../core/reviews.ts';
import * as wire from '../../remote/wire.ts';
import { allows } from '../../team/api-keys.ts';
import { makerOf } from '../../team/makers.ts';
import { keptInput, reviewDecision, shareInput } from '../../team/reviews.ts';
import { findDecision, type Visit } from '../../team/visit.ts';
import { exactReply } from '../exact-json.ts';
import { type Route, route, WORKSPACE_PATH as W } from '../route.ts';

async function receiptOf({ workspace }: Visit, decision_id: string | undefined): Promise<Response> {
  return exactReply({ decision_id, events: await workspace.store.read((reader) => findDecision(reader, decision_id)) });
}

export const HELD_CALL_ROUTES: readonly Route[] = [
  route({
    method: 'GET',
    path: `${W}/reviews`,
    summary: 'The calls that await a review: all of them for a key that may read or review, else its own',
    scope: 'any',
    reply: wire.receiptsReply,
    handle: ({ workspace, caller }) =>
      workspace.store.read(async (reader) => {
        const seesAll = allows(caller, 'read') || allows(caller, 'review');
        const receipts: object[] = [];
        for (const { decision_id, source } of await pendingReviews(reader)) {
          if (source === null) continue;
          const events = await findDecision(reader, decision_id);
          if (seesAll || (await makerOf(reader, events[0]))?.key_id === caller.key_id)
            receipts.push({ decision_id, events });
        }
        return exactReply({ receipts });
      }),
  }),
  route({
    method: 'POST',
    path: `${W}/reviews/:decision`,
    summary: 'Approve or reject a held call, as the key’s owner',
    scope: 'review',
    body: wire.ruling,
    reply: wire.receipt,
    async handle(context) {
      const { approved, reason, saw_input } = context.body;
      await reviewDecision(context, context.params.decision, approved, reason, saw_input);
      return receiptOf(context, context.params.decision);
    },
  }),
  route({
    method: 'POST',
    path: `${W}/reviews/:decision/input`,
    summary: 'Share a held call’s input with its reviewers',
    scope: 'ingest',
    body: wire.shared,
    reply: wire.receipt,
    async handle(context) {
      await shareInput(context, context.params.decision, wire.sharedFrom(context.body));
      return receiptOf(context, context.params.decision);
    },
  }),
  route({
    method: 'GET',
    path: `${W}/reviews/:decision/input`,
    summary: 'The shared input and its salt',
    scope: 'review',
    reply: wire.sharedReply,
    handle: ({ team, workspace, params }) =>
      workspace.store.read(async (reader) => {
        const kept = await keptInput(team, reader, await findDecision(reader, params.decision));
        return { shared: kept ? wire.sharedAsSent(kept) : null };
      }),
  }),
];
