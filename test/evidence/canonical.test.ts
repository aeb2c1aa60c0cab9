import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { test } from 'node:test';
import { canonical, NumberToken } from '../../src/evidence/canonical.ts';
import { commit, opens } from '../../src/evidence/commitment.ts';
import { digestOf } from '../../src/evidence/hash.ts';
import { fc } from '../support/property.ts';
import { jsonLines, VECTORS, withVectors } from '../support/shared.ts';

test('the canonical form agrees with the Python implementation', withVectors, () => {
  const vectors = jsonLines(join(VECTORS, 'commitments.jsonl')).filter((v) => v.core_accepts && v.same_as_plain_js);
  assert.ok(vectors.length > 10);
  for (const { input_json, sha256 } of vectors) assert.equal(digestOf(JSON.parse(input_json)), sha256, input_json);
});

test('numbers are written as the protocol says', () => {
  const tokens = {
    '25.0': '25.0',
    '1E2': '100.0',
    '-0.0': '-0.0',
    '-0': '0',
    '1e16': '1e+16',
    '9007199254740993': '9007199254740993',
  };
  for (const [token, expected] of Object.entries(tokens)) assert.equal(canonical(new NumberToken(token)), expected);
  assert.equal(
    canonical([1e-7, 0.00001, 0.0001, 1.5e-10, 1e21, 25, -0, 25.5]),
    '[1e-07,1e-05,0.0001,1.5e-10,1e+21,25,0,25.5]',
  );
});

test('keys sort by code point, and what has no canonical form is refused', () => {
  assert.equal(canonical({ '😀': 1, '～': 2, ab: 3, a: 4 }), '{"a":4,"ab":3,"～":2,"😀":1}');
  for (const value of ['\ud83d', Number.NaN, [Number.POSITIVE_INFINITY], () => {}])
    assert.throws(() => canonical(value));
});

test('the canonical form parses back to its value and is a fixed point', () => {
  fc.assert(
    fc.property(fc.json({ stringUnit: 'grapheme' }), (text) => {
      const form = canonical(JSON.parse(text));
      assert.deepEqual(JSON.parse(form), JSON.parse(text));
      assert.equal(canonical(JSON.parse(form)), form);
    }),
  );
});

test('a commitment is SHA-256 of its salt and the RFC 8785 form, with lone surrogates replaced', () => {
  const { sha256, salt } = commit(JSON.parse('{"～":1e-7,"😀":9007199254740993,"a\\ud83d":"cut \\ud83d","b":1e999}'));
  const form = '{"a\ufffd":"cut \ufffd","b":null,"😀":9007199254740992,"～":1e-7}';
  assert.equal(sha256, createHash('sha256').update(Buffer.from(salt, 'hex')).update(form).digest('hex'));
  assert.equal(salt.length, 64);
});

test('equal values get different commitments, and each opens only its own value', () => {
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: 'binary' }), (value) => {
      const [first, second] = [commit(value), commit(value)];
      assert.notEqual(first.sha256, second.sha256);
      assert.ok(opens(first, value));
      assert.ok(!opens(first, [value]));
      assert.ok(!opens({ ...first, salt: second.salt }, value));
    }),
  );
});

test('keys named __proto__ and toJSON are committed to like any other', () => {
  const commitment = commit(JSON.parse('{"__proto__":{"a":1},"toJSON":1}'));
  assert.ok(opens(commitment, JSON.parse('{"toJSON":1,"__proto__":{"a":1}}')));
  assert.ok(!opens(commitment, JSON.parse('{"toJSON":1,"__proto__":{"a":2}}')));
});
