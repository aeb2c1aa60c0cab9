import { hash, randomBytes } from 'node:crypto';
import { canonical } from './canonical.ts';

/** H: SHA-256 in lowercase hex. */
export function sha256(data: string | Uint8Array): string {
  return hash('sha256', data);
}

/** H(C(value)). Unsalted, so only for values that cannot be guessed or need no hiding. */
export function digestOf(value: unknown): string {
  return sha256(canonical(value));
}

export function newId(prefix: string): string {
  return `${prefix}_${randomBytes(12).toString('hex')}`;
}
