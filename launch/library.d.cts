import type { BundleVerification, VerifyBundleOptions } from '../src/evidence/bundle/api.js' with {
  'resolution-mode': 'import',
};

export type {
  BundleContents,
  BundleFaultCode,
  BundleVerification,
  VerifyBundleOptions,
} from '../src/evidence/bundle/api.js' with { 'resolution-mode': 'import' };

/**
 * Verifies an evidence bundle offline, given its path or its bytes. It trusts only `options.trustedKey`.
 * A bad bundle resolves with `valid: false`; this rejects only if the file or the key cannot be read.
 */
export function verifyBundle(bundle: string | Uint8Array, options?: VerifyBundleOptions): Promise<BundleVerification>;
