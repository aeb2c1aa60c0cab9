import type { SignedEvent } from '../evidence/event.ts';
import type { PublicKey } from '../evidence/keys.ts';
import type { FindingPayload } from '../evidence/payloads.ts';
import type { Summary } from '../evidence/summary.ts';
import type { Policy, PolicyVersion } from '../policy/policy.ts';
import { decideCall, recordFinding, recordReport } from './calls.ts';
import { Chain, decisionOf, historyOf, historyWithKey, lifecycleFailure } from './chain.ts';
import { claimDecision, claimEvent } from './claims.ts';
import type {
  CallReport,
  CallRequest,
  CallVerdict,
  Core,
  Decision,
  DecisionClaim,
  DecisionFilter,
  EventClaim,
  Integrity,
} from './core.ts';
import { verifyDecision, verifyLedger } from './integrity.ts';
import type { KeyFile } from './key-file.ts';
import { listDecisions } from './listing.ts';
import { applyPolicy, policiesInForce, policyInForce } from './policies.ts';
import type { Store } from './store.ts';

/** The Core that holds the key: each operation is one transaction on a store. */
export class Authority implements Core {
  readonly #store: Store;
  readonly #keys: KeyFile;

  constructor(store: Store, keys: KeyFile) {
    this.#store = store;
    this.#keys = keys;
  }

  policy(id: string): Promise<PolicyVersion> {
    return this.#store.read((reader) => policyInForce(reader, this.#store.workspace, id));
  }

  policies(): Promise<PolicyVersion[]> {
    return this.#store.read((reader) => policiesInForce(reader, this.#store.workspace));
  }

  applyPolicy(policy: Policy, operator: string): Promise<{ applied: PolicyVersion; changed: boolean }> {
    return this.#extend((chain) => applyPolicy(chain, policy, operator));
  }

  decideCall(request: CallRequest): Promise<CallVerdict> {
    return this.#extend((chain) => decideCall(chain, request));
  }

  recordReport(report: CallReport): Promise<void> {
    return this.#extend((chain) => recordReport(chain, report));
  }

  recordFinding(decisionId: string, finding: FindingPayload, finder: string): Promise<Summary> {
    return this.#extend((chain) => recordFinding(chain, decisionId, finding, finder));
  }

  claimDecision(claim: DecisionClaim): Promise<{ decision: Decision; replayed: boolean }> {
    return this.#extend((chain) => claimDecision(chain, claim));
  }

  async claimEvent(decisionId: string, claim: EventClaim): Promise<SignedEvent> {
    const outcome = await this.#extend((chain) => claimEvent(chain, decisionId, claim));
    if (typeof outcome === 'string') throw lifecycleFailure(outcome);
    return outcome;
  }

  async decision(id: string): Promise<Decision> {
    return decisionOf(await this.#store.read((reader) => historyOf(reader, id)));
  }

  async callDecision(callKey: string): Promise<Decision | undefined> {
    const history = await this.#store.read((reader) => historyWithKey(reader, callKey));
    return history && decisionOf(history);
  }

  decisions(filter: DecisionFilter): AsyncIterable<Summary> {
    return listDecisions(this.#store, filter);
  }

  async verify(decisionId?: string): Promise<Integrity> {
    const key = this.#keys.existing()?.publicKey;
    return decisionId === undefined ? verifyLedger(this.#store, key) : verifyDecision(this.#store, decisionId, key);
  }

  async publicKey(): Promise<PublicKey> {
    const head = await this.#store.read((reader) => reader.last());
    return this.#keys.continuing(head?.proof.key_id).publicKey;
  }

  #extend<Result>(work: (chain: Chain) => Promise<Result>): Promise<Result> {
    this.#keys.existing(); // Loaded before the lock is taken, to hold it for less time.
    return this.#store.write(async (writer) => {
      const head = await writer.last();
      return work(new Chain(writer, this.#store.workspace, head, this.#keys.continuing(head?.proof.key_id)));
    });
  }
}
