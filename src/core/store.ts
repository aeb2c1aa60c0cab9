import type { SealedEvent } from '../evidence/event.ts';

/** An event as stored. The columns beside `body` only find it, and `verify` checks them against the body. */
export interface StoredEvent extends SealedEvent {
  seq: number;
  decision_id: string;
  event_type: string;
}

export interface StoredPolicy {
  policy_id: string;
  version: string;
  /** Canonical JSON of the resolved policy. */
  policy: string;
  /** The decision that applied it. Null for a shipped policy, kept so that old verdicts can be explained. */
  decision_id: string | null;
}

export type Cursor = { before: number } | { after: number };

export interface Reader {
  /** The last event, or the last one before `seq`. */
  last(before?: number): Promise<StoredEvent | undefined>;
  /** In order, from after `seq`. */
  after(seq: number, limit: number): Promise<StoredEvent[]>;
  eventsOf(decisionId: string): Promise<StoredEvent[]>;
  withKey(idempotencyKey: string): Promise<StoredEvent | undefined>;
  /** The `decision_created` events whose body holds each fragment, going back or on from a `seq`. */
  openings(from: Cursor, fragments: readonly string[], limit: number): Promise<StoredEvent[]>;
  /** The versions that an operator applied, newest first. */
  appliedPolicies(policyId?: string): Promise<StoredPolicy[]>;
}

export interface Writer extends Reader {
  /** Returns the event's `seq`. */
  append(event: Omit<StoredEvent, 'seq'>, idempotencyKey?: string): Promise<number>;
  /** Does nothing if that version is there. */
  keepPolicy(policy: StoredPolicy): Promise<void>;
}

/** One workspace's chain. `work` may be run again after a conflict, so it must have no other effects. */
export interface Store {
  readonly workspace: string;
  /** Sees one state of the store throughout. */
  read<Result>(work: (reader: Reader) => Promise<Result>): Promise<Result>;
  /** Takes the write lock first, and resolves once all of `work` is durable. If `work` throws, nothing is written. */
  write<Result>(work: (writer: Writer) => Promise<Result>): Promise<Result>;
}
