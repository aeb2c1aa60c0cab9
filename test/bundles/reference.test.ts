/** The checks of LoopGrid v0.8's reference verifier, written out with none of the product's code. */
import assert from 'node:assert/strict';
import { createPublicKey, verify } from 'node:crypto';
import { test } from 'node:test';
import { unzipSync } from 'fflate';
import { hashOf, story, unpack } from './support.ts';

/** Enough of the canonical form for ASCII keys and whole numbers. */
const C = (value) =>
  JSON.stringify(value, (_, member) =>
    member?.constructor === Object
      ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1)))
      : member,
  );
const pythonLines = (text) =>
  text
    .split(/[\n\r\v\f\x85\u2028\u2029]/)
    .filter(Boolean)
    .map((line) => JSON.parse(line));

function referenceChecks(zip: Uint8Array, pinned: string) {
  const entries = unpack(zip);
  const json = (name) => JSON.parse(entries[name]);
  const manifest = json('manifest.json');
  const key = createPublicKey(entries['public-key.pem']);
  const keyId = `ed25519:${hashOf(key.export({ format: 'der', type: 'spki' }).subarray(-32)).slice(0, 16)}`;
  const signs = (hash, signature) =>
    assert.ok(verify(null, Buffer.from(hash, 'hex'), key, Buffer.from(signature, 'base64')));

  // 1. The attestation.
  const { attestation_digest, signature, ...body } = json('bundle-attestation.json');
  const listed = [];
  unzipSync(zip, { filter: ({ name }) => !listed.push(name) });
  const others = listed.filter((name) => name !== 'bundle-attestation.json');
  assert.equal(new Set(listed).size, listed.length);
  assert.deepEqual(body, {
    attestation_schema: 'loopgrid/bundle-attestation/1',
    bundle_schema: 'loopgrid/evidence-bundle/2',
    decision_id: manifest.decision_id,
    workspace_id: manifest.workspace_id,
    hash_algorithm: 'SHA-256',
    files: Object.fromEntries(others.map((name) => [name, hashOf(entries[name])])),
    signer: { key_id: keyId, algorithm: 'Ed25519' },
  });
  assert.equal(manifest.bundle_schema, body.bundle_schema);
  assert.equal(manifest.bundle_integrity.mode, 'signed_file_attestation');
  assert.equal(attestation_digest, hashOf(C(body)));
  signs(attestation_digest, signature);
  for (const name of Object.values(manifest.files)) assert.ok(listed.includes(name), name);

  // 2. Key ids, and the pin.
  assert.deepEqual([manifest.signer.key_id, json('signer.json').key_id], [keyId, keyId]);
  assert.ok(key.equals(createPublicKey(pinned)));

  // 3. The summaries.
  assert.deepEqual(json('lifecycle.json'), manifest.lifecycle);
  assert.equal(json('verification.json').decision_id, manifest.decision_id);
  const { policy_id, version, rule, policy_digest } = json('policy/policy.json');
  const digest = hashOf(C({ workspace_id: manifest.workspace_id, policy_id, version, rule }));
  assert.deepEqual([policy_digest, manifest.policy.policy_digest], [digest, digest]);

  // 4. The chain.
  const nodes = ['events.jsonl', 'chain-witness.jsonl']
    .flatMap((name) => pythonLines(entries[name]))
    .sort((a, b) => a.seq - b.seq);
  for (const [index, { seq: _, proof, opaque, ...signed }] of nodes.entries()) {
    if (!opaque) assert.equal(Object.keys(signed).length, 9);
    if (!opaque) assert.equal(proof.content_hash, hashOf(C(signed)));
    assert.equal(proof.chain_hash, hashOf(Buffer.from(proof.previous_chain_hash + proof.content_hash, 'hex')));
    if (index > 0) assert.equal(proof.previous_chain_hash, nodes[index - 1].proof.chain_hash);
    assert.equal(proof.key_id, keyId);
    signs(proof.chain_hash, proof.signature);
  }

  // 5 and 6. Disclosed payloads, a checkpoint and a timestamp, of which it would misread ours.
  assert.deepEqual(
    [entries['disclosures.jsonl'], manifest.checkpoint, entries['timestamp.tsr']],
    [undefined, null, undefined],
  );
  return nodes;
}

test('a bundle of one decision meets every check of the reference verifier', async () => {
  const { ledger, ran, denied, claim } = await story();
  const pem = await ledger.pem();
  const nodes = referenceChecks(await ledger.export(ran), pem);
  assert.ok(nodes.some(({ opaque }) => opaque));
  assert.equal(nodes[0].payload.metadata.project, 'shop\u2028\u0085<b>');
  const checkpoint = await ledger.renewCheckpoint();
  for (const id of [ran, denied, claim]) referenceChecks(await ledger.exportAll(id, { checkpoint }), pem);
});
