import { createHash, randomBytes } from 'node:crypto';
import canonicalize from 'canonicalize';

/** SHA-256(salt ‖ RFC 8785 JSON of a value). Only `sha256` is evidence; without `salt` no guess can be confirmed. */
export interface Commitment {
  sha256: string;
  /** 32 random bytes in hex, used for this one value. */
  salt: string;
}

export function commit(value: unknown): Commitment {
  const salt = randomBytes(32).toString('hex');
  return { sha256: saltedHash(salt, value), salt };
}

export function opens(commitment: Commitment, value: unknown): boolean {
  return saltedHash(commitment.salt, value) === commitment.sha256;
}

function saltedHash(salt: string, value: unknown): string {
  return createHash('sha256')
    .update(salt, 'hex')
    .update(canonicalize(wellFormed(value)) ?? 'null')
    .digest('hex');
}

/**
 * Makes parsed JSON fit for RFC 8785. Output cut mid-emoji is ordinary, so a lone surrogate becomes U+FFFD.
 * A number too large for a double becomes null, as JSON.stringify writes it.
 */
export function wellFormed(value: unknown): unknown {
  if (typeof value === 'string') return value.toWellFormed();
  if (typeof value === 'number') return Number.isFinite(value) ? value : null;
  if (Array.isArray(value)) return value.map(wellFormed);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key.toWellFormed(), wellFormed(member)]));
}
