import { shortened, visible } from '../../base/text.ts';
import type { BundleFaultCode } from './api.d.ts';

/** What is wrong with a bundle, as against a failure to run. The message may quote the bundle, so it is made safe. */
export class BundleFault extends Error {
  readonly code: BundleFaultCode;

  constructor(code: BundleFaultCode, message: string) {
    super(visible(shortened(message, 500)));
    this.code = code;
  }
}
