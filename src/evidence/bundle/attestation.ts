/** The signature over a bundle's entries. The Core imports this, so it must stay free of the reader and the writer. */
import { digestOf } from '../hash.ts';
import { type PublicKey, SIGNATURE_ALGORITHM, type SigningKey } from '../keys.ts';

export const DECISION_SCHEMA = 'loopgrid/evidence-bundle/2';
export const SELECTION_SCHEMA = 'loopgrid-claude-code/selection-bundle/1';

export interface Subject {
  workspace_id: string;
  /** Null for a selection of decisions. */
  decision_id: string | null;
}

/** Each entry's name, with the hash of its bytes. */
export type EntryHashes = Record<string, string>;

export function schemaOf({ decision_id }: Subject): string {
  return decision_id === null ? SELECTION_SCHEMA : DECISION_SCHEMA;
}

export function attestationBody(subject: Subject, files: EntryHashes, key: PublicKey): object {
  return {
    attestation_schema: 'loopgrid/bundle-attestation/1',
    bundle_schema: schemaOf(subject),
    decision_id: subject.decision_id,
    workspace_id: subject.workspace_id,
    hash_algorithm: 'SHA-256',
    files,
    signer: { key_id: key.id, algorithm: SIGNATURE_ALGORITHM },
  };
}

export function attest(subject: Subject, files: EntryHashes, key: SigningKey): object {
  const body = attestationBody(subject, files, key.publicKey);
  const attestation_digest = digestOf(body);
  return { ...body, attestation_digest, signature: key.sign(Buffer.from(attestation_digest, 'hex')) };
}
