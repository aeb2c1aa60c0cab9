/** The routes that this plugin's own client uses. Their schemas are in src/remote/wire.ts. */
import * as z from 'zod/mini';
import { asFailure, Failure } from '../../base/failure.ts';
import { decideCall, recordFinding, recordReport } from '../../core/calls.ts';
import { type Chain, historyWithKey, unseal } from '../../core/chain.ts';
import type { Call } from '../../core/core.ts';
import { storedSuccession } from '../../core/keys.ts';
import type { SignedEvent } from '../../evidence/event.ts';
import { summarize } from '../../evidence/summary.ts';
import { readPolicy } from '../../policy/source.ts';
import * as wire from '../../remote/wire.ts';
import type { ApiKey } from '../../team/api-keys.ts';
import { isOutage } from '../app.ts';
import { exactReply } from '../exact-json.ts';
import { type Route, route, WORKSPACE_PATH as W } from '../route.ts';

const receiptOf = (events: SignedEvent[]): object => ({ decision_id: events[0]?.decision_id, events });

/** Who made a call is the Core's word, from the key. */
function by<Made extends Call>(call: Made, { key_id, owner }: ApiKey): Made {
  return { ...call, circumstances: { ...call.circumstances, caller: { key_id, owner } } };
}

async function take(chain: Chain, entry: wire.WireEntry, caller: ApiKey): Promise<SignedEvent[]> {
  if ('call' in entry) return (await decideCall(chain, by(entry.call, caller))).events;
  if ('report' in entry) return recordReport(chain, { ...entry.report, call: by(entry.report.call, caller) });
  const { id, key, finding } = entry.finding;
  const history = await historyWithKey(chain.store, key);
  if (!history) throw new Failure('not_found', 'The Core has no such call.');
  if (await chain.store.withKey(id)) return history;
  return recordFinding(
    chain,
    summarize(history).decision_id,
    finding,
    finding.found_by === 'person' ? caller.owner : 'claude-code',
    id,
  );
}

/** The idempotency keys that `take` looks up. */
function keysOf(entry: wire.WireEntry): string[] {
  if ('report' in entry) return [entry.report.id, entry.report.call.key ?? entry.report.id];
  const { id, key } = 'call' in entry ? entry.call : entry.finding;
  return [id, key];
}

export const CALL_ROUTES: readonly Route[] = [
  route({
    method: 'GET',
    path: '/api/v1/identity',
    summary: 'What the calling key is',
    scope: 'any',
    reply: wire.identity,
    handle: async ({ caller: { workspace_id, key_id, owner, scopes } }) => ({ workspace_id, key_id, owner, scopes }),
  }),
  route({
    method: 'POST',
    path: `${W}/calls`,
    summary: 'Decide and record a call in one round trip',
    scope: 'ingest',
    body: wire.callRequest,
    reply: wire.receipt,
    handle: async ({ workspace, body, caller }) =>
      receiptOf(await workspace.core.extend((chain) => take(chain, { call: body }, caller), keysOf({ call: body }))),
  }),
  route({
    method: 'POST',
    path: `${W}/batch`,
    summary: 'Record observed calls, results and findings, in order and each once',
    scope: 'ingest',
    body: wire.batchRequest,
    reply: wire.batchReply,
    async handle({ workspace, body, caller }) {
      // A store runs writes in the order in which they were asked for, and commits those that wait together.
      const results = body.entries.map(async (sent) => {
        const entry = wire.entry.safeParse(sent);
        if (!entry.success) return { refused: { code: 'bad_input', message: 'The entry is not well formed.' } };
        try {
          return receiptOf(await workspace.core.extend((chain) => take(chain, entry.data, caller), keysOf(entry.data)));
        } catch (error) {
          const { code, message } = asFailure(error);
          if (isOutage(code)) throw error;
          return { refused: { code, message } };
        }
      });
      return { results: await Promise.all(results) };
    },
  }),
  route({
    method: 'POST',
    path: `${W}/receipts`,
    summary: 'The signed events of some decisions, to compare with kept receipts',
    scope: 'any',
    body: wire.receiptsRequest,
    reply: wire.receiptsReply,
    handle: ({ workspace, body }) =>
      workspace.store.read(async (reader) => {
        const receipts: object[] = [];
        for (const decision_id of body.decision_ids)
          receipts.push({ decision_id, events: (await reader.eventsOf(decision_id)).map(unseal) });
        return exactReply({ receipts });
      }),
  }),
  route({
    method: 'POST',
    path: `${W}/claims`,
    summary: 'Record a decision on the model’s own word',
    scope: 'ingest',
    body: wire.decisionClaim,
    reply: z.extend(wire.receipt, { replayed: z.boolean() }),
    async handle({ workspace, body, caller: { key_id, owner } }) {
      const { decision, replayed } = await workspace.core.claimDecision({ ...body, caller: { key_id, owner } });
      return { ...receiptOf(decision.events), replayed };
    },
  }),
  route({
    method: 'POST',
    path: `${W}/claims/:decision`,
    summary: 'Add a claimed action or outcome to it',
    scope: 'ingest',
    body: wire.eventClaim,
    reply: wire.receipt,
    async handle({ workspace: { core }, params, body }) {
      const { decision_id } = await core.claimEvent(params.decision ?? '', body);
      return receiptOf((await core.decision(decision_id)).events);
    },
  }),
  route({
    method: 'GET',
    path: `${W}/succession`,
    summary: 'The key that signs this workspace, and the handovers that lead to it',
    scope: 'any',
    reply: wire.succession,
    async handle({ workspace: { id, store } }) {
      const succession = await store.read((reader) => storedSuccession(reader, id));
      return { public_key: succession?.current.base64, handovers: succession?.handovers };
    },
  }),
  route({
    method: 'GET',
    path: `${W}/policies/:policy/in-force`,
    summary: 'The version of a policy that is in force, with its labels',
    scope: 'any',
    reply: wire.policyInForce,
    handle: ({ workspace, params }) => workspace.core.policy(params.policy ?? ''),
  }),
  route({
    method: 'POST',
    path: `${W}/policies/apply`,
    summary: 'Check a YAML policy and put it in force',
    scope: 'admin',
    body: z.object({ yaml: z.string() }),
    reply: z.extend(wire.policyInForce, { changed: z.boolean() }),
    async handle({ workspace: { core }, body, caller }) {
      const policy = await readPolicy(body.yaml, 'policy', async () =>
        (await core.policies()).map((each) => each.policy),
      );
      const { applied, changed } = await core.applyPolicy(policy, caller.owner);
      return { ...applied, changed };
    },
  }),
];
