import { join } from 'node:path';
import type * as Bundle from './main.ts';

declare const BUNDLE_TO_ROOT: string | undefined;

/** The path is computed so that the bundler does not follow it. */
export function loadLifecycle(): Promise<typeof Bundle> {
  return import(join(import.meta.dirname, typeof BUNDLE_TO_ROOT === 'string' ? 'lifecycle.cjs' : 'main.ts'));
}
