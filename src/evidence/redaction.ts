import { NumberToken } from './canonical.ts';
import type { Payload } from './event.ts';
import { digestOf } from './hash.ts';

const SENSITIVE_KEY =
  /email|phone|name|address|message|prompt|response|customer|account|token|secret|password|ssn|dob|content|body/;

const normalised = (key: string): string => key.toLowerCase().replaceAll('-', '_');

/**
 * The `redacted` privacy mode: each value under a sensitive key gives way to its hash and type. `fields` names more
 * keys, or dotted paths such as `input.items[].sku`.
 */
export function redact(payload: Payload, fields: readonly string[] = []): Payload {
  return redactWithin(payload, fields.map(normalised), '') as Payload;
}

function redactWithin(value: unknown, fields: readonly string[], path: string): unknown {
  if (Array.isArray(value)) return value.map((item) => redactWithin(item, fields, `${path}[]`));
  if (typeName(value) !== 'dict') return value;
  return Object.fromEntries(
    Object.entries(value as Payload).map(([key, member]) => {
      const name = normalised(key);
      const place = path ? `${path}.${name}` : name;
      const sensitive = SENSITIVE_KEY.test(name) || fields.includes(name) || fields.includes(place);
      return [
        key,
        sensitive && member !== undefined
          ? { redacted: true, sha256: digestOf(member), type: typeName(member) }
          : redactWithin(member, fields, place),
      ];
    }),
  );
}

function typeName(value: unknown): string {
  if (value === null || value === undefined) return 'NoneType';
  if (typeof value === 'string') return 'str';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'number') return Number.isInteger(value) ? 'int' : 'float';
  if (value instanceof NumberToken) return /[.e]/.test(value.text) ? 'float' : 'int';
  return Array.isArray(value) ? 'list' : 'dict';
}
