import { NumberToken } from './canonical.ts';
import type { Payload } from './event.ts';
import { digestOf } from './hash.ts';

const SENSITIVE_KEY =
  /email|phone|name|address|message|prompt|response|customer|account|token|secret|password|ssn|dob|content|body/i;

/** The `redacted` privacy mode: each value under a sensitive key gives way to its hash and type. */
export function redact(payload: Payload): Payload {
  return Object.fromEntries(
    Object.entries(payload).map(([key, value]) => [
      key,
      SENSITIVE_KEY.test(key) && value !== undefined
        ? { redacted: true, sha256: digestOf(value), type: typeName(value) }
        : redactWithin(value),
    ]),
  );
}

function redactWithin(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(redactWithin);
  return typeName(value) === 'dict' ? redact(value as Payload) : value;
}

function typeName(value: unknown): string {
  if (value === null || value === undefined) return 'NoneType';
  if (typeof value === 'string') return 'str';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'number') return Number.isInteger(value) ? 'int' : 'float';
  if (value instanceof NumberToken) return /[.e]/.test(value.text) ? 'float' : 'int';
  return Array.isArray(value) ? 'list' : 'dict';
}
