/** The Core's check of its own store. Trust comes from the key that the caller passes, never from the store. */
import { type EventBody, GENESIS_HASH, proofFaults } from '../evidence/event.ts';
import { sha256 } from '../evidence/hash.ts';
import type { PublicKey } from '../evidence/keys.ts';
import { noSuchDecision } from './chain.ts';
import type { Integrity, IntegrityFault } from './core.ts';
import type { Store, StoredEvent } from './store.ts';

const PAGE = 1000;
const MOST_FAULTS = 100;
const COMPLETENESS = 'Completeness: without a checkpoint, events removed from the end of the ledger do not show.';

export async function verifyLedger(store: Store, key: PublicKey | undefined): Promise<Integrity> {
  const failures: IntegrityFault[] = [];
  let checked = 0;
  let previous: StoredEvent | undefined;
  for (;;) {
    const page = await store.read((reader) => reader.after(previous?.seq ?? Number.MIN_SAFE_INTEGER, PAGE));
    for (const event of page) {
      if (failures.length < MOST_FAULTS) failures.push(...faultsOf(event, previous, key));
      previous = event;
    }
    checked += page.length;
    if (page.length < PAGE) break;
  }
  failures.push(...(await policyFaults(store)));
  return integrity('ledger', checked, failures, key, [COMPLETENESS]);
}

/** Checks each of the decision's events and the one after it, so its cost does not grow with the ledger. */
export function verifyDecision(store: Store, decisionId: string, key: PublicKey | undefined): Promise<Integrity> {
  return store.read(async (reader) => {
    const own = await reader.eventsOf(decisionId);
    if (own.length === 0) throw noSuchDecision();
    const events = new Map<number, StoredEvent>();
    for (const event of own) {
      for (const member of [event, ...(await reader.after(event.seq, 1))]) events.set(member.seq, member);
    }
    const failures: IntegrityFault[] = [];
    for (const event of events.values()) failures.push(...faultsOf(event, await reader.last(event.seq), key));
    const rest = 'The rest of the ledger: a later event of this decision that was removed shows only in a full check.';
    return integrity('decision', events.size, failures, key, [rest, COMPLETENESS]);
  });
}

function faultsOf(event: StoredEvent, previous: StoredEvent | undefined, key: PublicKey | undefined): IntegrityFault[] {
  const trusted = key?.id === event.proof.key_id ? key : undefined;
  const reasons: IntegrityFault['reasons'] = proofFaults(event, previous?.proof.chain_hash ?? GENESIS_HASH, trusted);
  const body = bodyOf(event);
  if (body?.decision_id !== event.decision_id || body?.event_type !== event.event_type) reasons.push('index_mismatch');
  return reasons.length > 0 ? [{ seq: event.seq, decision_id: event.decision_id, reasons }] : [];
}

function bodyOf(event: StoredEvent | undefined): Partial<EventBody> | undefined {
  try {
    return JSON.parse(event?.body ?? '');
  } catch {
    return undefined;
  }
}

/** A stored policy must be the one that its signed event names. */
function policyFaults(store: Store): Promise<IntegrityFault[]> {
  return store.read(async (reader) => {
    const failures: IntegrityFault[] = [];
    for (const { policy, policy_id, version, decision_id } of await reader.appliedPolicies()) {
      const [event] = await reader.eventsOf(decision_id ?? '');
      const signed = bodyOf(event)?.payload?.proposed_action as
        | { policy_id?: string; version?: string; rule?: { sha256?: string } }
        | undefined;
      if (signed?.policy_id === policy_id && signed.version === version && signed.rule?.sha256 === sha256(policy))
        continue;
      failures.push({ seq: event?.seq ?? null, decision_id, reasons: ['policy_mismatch'] });
    }
    return failures;
  });
}

function integrity(
  scope: Integrity['scope'],
  checked_events: number,
  failures: IntegrityFault[],
  key: PublicKey | undefined,
  not_checked: string[],
): Integrity {
  return { valid: failures.length === 0, scope, checked_events, failures, key_id: key?.id ?? null, not_checked };
}
