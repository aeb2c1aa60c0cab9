import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { verifyBundle } from '../../src/evidence/bundle/library.ts';
import { canonical } from '../../src/evidence/canonical.ts';
import { opens } from '../../src/evidence/commitment.ts';
import { parseJson } from '../../src/evidence/json.ts';
import { ROOT } from '../support/scratch.ts';
import { jsonLines } from '../support/shared.ts';
import { hashOf } from './support.ts';

const vector = (name = '') => join(ROOT, 'docs', 'vectors', name);
const text = (name) => name && readFileSync(vector(name), 'utf8');

test('each published bundle gives its published result', async () => {
  const expected = jsonLines(vector('bundles.jsonl'));
  const zips = readdirSync(vector()).filter((name) => name.endsWith('.zip'));
  assert.deepEqual(new Set(expected.map(({ bundle }) => bundle)), new Set(zips));
  for (const { bundle, checkpoint, result } of expected) {
    const { valid, failures } = await verifyBundle(vector(bundle), {
      trustedKey: text('public-key.pem'),
      checkpoint: text(checkpoint),
    });
    assert.equal(valid ? 'valid' : failures[0].code, result, bundle);
  }
});

test('the published canonical forms and commitments hold', () => {
  for (const { json, canonical: form, sha256 } of jsonLines(vector('canonical.jsonl'))) {
    if (form === null) assert.throws(() => parseJson(json), SyntaxError, json);
    else assert.deepEqual([canonical(parseJson(json)), hashOf(form)], [form, sha256]);
  }
  for (const { json, rfc8785, ...commitment } of jsonLines(vector('commitments.jsonl'))) {
    assert.ok(opens(commitment, JSON.parse(json)), rfc8785);
  }
});
