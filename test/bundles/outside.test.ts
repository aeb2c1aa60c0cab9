import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { verifyBundle } from '../../src/evidence/bundle/library.ts';
import { canonical } from '../../src/evidence/canonical.ts';
import { parseJson } from '../../src/evidence/json.ts';
import { PublicKey, SigningKey } from '../../src/evidence/keys.ts';
import { fc } from '../support/property.ts';
import { Scratch } from '../support/scratch.ts';
import { jsonLines, VECTORS, withVectors } from '../support/shared.ts';
import { attestedAnew, hashOf, pack, unpack } from './support.ts';

test('the JSON reader gives the canonical form of every outside vector that a Core accepts', withVectors, () => {
  const vectors = jsonLines(join(VECTORS, 'commitments.jsonl'));
  assert.equal(vectors.length, 35);
  for (const { input_json, core_accepts, ...expected } of vectors) {
    if (!core_accepts) assert.throws(() => parseJson(input_json), SyntaxError, input_json);
    else assert.equal(canonical(parseJson(input_json)), expected.canonical);
    if (core_accepts) assert.equal(hashOf(canonical(parseJson(input_json))), expected.sha256);
  }
});

test('the JSON reader accepts and refuses what JSON.parse does', () => {
  const outcome = (parse) => {
    try {
      return JSON.stringify(parse());
    } catch (error) {
      return error.name;
    }
  };
  const piece = fc.constantFrom(...'{}[],:" \\-.01e', '"a"', '"__proto__"', 'true', 'nul', 'null', '\n');
  const text = fc.oneof(
    fc.json(),
    fc.array(piece, { maxLength: 6 }).map((pieces) => pieces.join('')),
  );
  fc.assert(
    fc.property(text, (json) =>
      assert.equal(
        outcome(() => parseJson(json)),
        outcome(() => JSON.parse(json)),
      ),
    ),
    { numRuns: 5000 },
  );
});

test(
  'all 8 genuine outside bundles verify and all 28 tampered ones exit 2, with no state made',
  withVectors,
  async () => {
    const scratch = new Scratch();
    const { bundles } = JSON.parse(readFileSync(join(VECTORS, 'expected.json'), 'utf8'));
    const statuses = [];
    for (const [name, { genuine }] of Object.entries(bundles)) {
      const ran = await scratch.cli([
        'verify',
        join(VECTORS, 'bundles', name),
        '--key',
        join(VECTORS, 'public-key.pem'),
      ]);
      assert.equal(ran.status, genuine ? 0 : 2, `${name}: ${ran.stdout}${ran.stderr}`);
      statuses.push(ran.status);
    }
    assert.deepEqual(
      [0, 2].map((status) => statuses.filter((each) => each === status).length),
      [8, 28],
    );
    assert.deepEqual(readdirSync(scratch.home), ['project']);
  },
);

/** As if the holder of a trusted key had made the bundle: every signature is made anew, and every hash is kept. */
function underOurKey(name: string, change = (entries) => entries) {
  const pem = SigningKey.generatePem();
  const key = new SigningKey(pem);
  const old = unpack(readFileSync(join(VECTORS, 'bundles', name)));
  const resign = (text) =>
    text
      .replaceAll(PublicKey.fromPem(old['public-key.pem']).id, key.publicKey.id)
      .replace(
        /("chain_hash": "(\w+)",[^}]*?"signature": ")[^"]+/g,
        (_, lead, hash) => lead + key.sign(Buffer.from(hash, 'hex')),
      );
  const entries = Object.fromEntries(Object.entries(old).map(([entry, text]) => [entry, resign(text)]));
  const changed = change({ ...entries, 'public-key.pem': key.publicKey.pem });
  const bundle = attestedAnew(changed, pem);
  return verifyBundle(pack(bundle), { trustedKey: key.publicKey.pem });
}

test('another program’s statements are derived again, even under a valid attestation', withVectors, async () => {
  const name = 'valid-review-approved.zip';
  assert.equal((await underOurKey(name)).valid, true);
  const lies = [
    ['decision.json', '"alice"', '"mallory"', 'statement_mismatch'],
    ['decision.json', '"human_approval_required"', '"auto_allowed"', 'statement_mismatch'],
    ['manifest.json', '"event_count": 5', '"event_count": 4', 'statement_mismatch'],
    ['manifest.json', '"witness_count": 0', '"witness_count": 1', 'statement_mismatch'],
    ['lifecycle.json', '"evidence_complete"', '"blocked"', 'statement_mismatch'],
    ['policy/policy.json', '500.0', '900.0', 'statement_mismatch'],
    ['disclosures.jsonl', '"alice"', '"mallory"', 'disclosure_mismatch'],
    ['events.jsonl', /^.*\n/, '', 'decision_incomplete'],
    ['events.jsonl', /\n.+\n?$/, '', 'disclosure_mismatch'],
    ['events.jsonl', /^.*$/s, '', 'decision_incomplete'],
  ];
  for (const [entry, from, to, code] of lies) {
    const { failures } = await underOurKey(name, (all) => ({ ...all, [entry]: all[entry].replace(from, to) }));
    assert.equal(failures[0]?.code, code, `${entry}: ${from}`);
  }
});
