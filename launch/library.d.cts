import type { BundleVerification, VerifyBundleOptions } from '../src/evidence/bundle/api.js' with {
  'resolution-mode': 'import',
};
import type { LifecycleHook, ServedHook, ServeHookOptions } from '../src/lifecycle/api.js' with {
  'resolution-mode': 'import',
};

export type {
  BundleContents,
  BundleFaultCode,
  BundleVerification,
  VerifyBundleOptions,
} from '../src/evidence/bundle/api.js' with { 'resolution-mode': 'import' };
export type {
  HookContext,
  HookDecisions,
  HookFacts,
  HookPoint,
  LifecycleHook,
  ServedHook,
  ServeHookOptions,
} from '../src/lifecycle/api.js' with { 'resolution-mode': 'import' };

/**
 * Verifies an evidence bundle offline, given its path or its bytes. It trusts only `options.trustedKey`.
 * A bad bundle resolves with `valid: false`; this rejects only if the file or the key cannot be read.
 */
export function verifyBundle(bundle: string | Uint8Array, options?: VerifyBundleOptions): Promise<BundleVerification>;

/** Serves a lifecycle hook's module over JSON-RPC on loopback, for a `url` entry. */
export function serveHook(hook: LifecycleHook, options?: ServeHookOptions): Promise<ServedHook>;
