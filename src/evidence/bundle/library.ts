/** What `import … from 'loopgrid-claude-code'` reaches, through launch/library.cjs. */
import { errorMessage } from '../../base/failure.ts';
import { PublicKey } from '../keys.ts';
import type { BundleVerification, VerifyBundleOptions } from './api.d.ts';
import { checkBundle } from './verify.ts';

export async function verifyBundle(
  bundle: string | Uint8Array,
  { trustedKey, checkpoint, onProgress }: VerifyBundleOptions = {},
): Promise<BundleVerification> {
  if (typeof bundle !== 'string' && !(bundle instanceof Uint8Array)) {
    throw new TypeError('The bundle must be a path or a Uint8Array.');
  }
  return checkBundle(bundle, {
    pinned: trustedKey === undefined ? undefined : pin(trustedKey),
    checkpoint,
    onProgress,
  });
}

function pin(pem: string): PublicKey {
  try {
    return PublicKey.fromPem(pem);
  } catch (error) {
    throw new TypeError(`trustedKey is not an Ed25519 public key in PEM (${errorMessage(error)}).`, { cause: error });
  }
}
