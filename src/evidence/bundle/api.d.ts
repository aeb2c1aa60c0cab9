/** The library's public types. They depend on nothing, so that a consumer type-checks without Node's. */

export interface VerifyBundleOptions {
  /** The Ed25519 public key to trust, as PEM, from somewhere other than the bundle. Without it `valid` is false. */
  trustedKey?: string;
  /** The text of a checkpoint that the bundle must link to. */
  checkpoint?: string;
  /** Called as events and witnesses are checked. `total` is the bundle's own claim, if it makes one. */
  onProgress?: (checked: number, total?: number) => void;
}

export type BundleFaultCode =
  /** It cannot be read as a bundle. */
  | 'malformed'
  | 'limit_exceeded'
  /** The attestation is missing or false, or an entry is not as attested. */
  | 'attestation_invalid'
  | 'handover_invalid'
  | 'untrusted_key'
  /** A hash, link or signature of an event or a witness is wrong. */
  | 'chain_broken'
  | 'decision_incomplete'
  /** The manifest or a summary says something other than the events do. */
  | 'statement_mismatch'
  /** A disclosed value or policy is not the one that was committed to. */
  | 'disclosure_mismatch'
  | 'checkpoint_mismatch';

export interface BundleContents {
  bundle_schema: string;
  workspace_id: string;
  /** Null in a bundle of many decisions. */
  decision_id: string | null;
  decisions: number;
  events: number;
  witnesses: number;
  /** Opened inputs and results, and disclosed payloads. */
  disclosed: number;
}

export interface BundleVerification {
  /** Intact, and signed by a trusted key. This is the one field to act on. */
  valid: boolean;
  /** Consistent under the key that it carries, which anyone could have made. */
  intact: boolean;
  signer: 'confirmed' | 'unconfirmed';
  /** The key that attested it. Null unless it is intact, as is `contents`. */
  key_id: string | null;
  contents: BundleContents | null;
  /** Checking stops at the first. */
  failures: { code: BundleFaultCode; message: string }[];
  /** Sentences for a person. */
  checked: string[];
  not_checked: string[];
}
