import assert from 'node:assert/strict';
import { readdirSync, rmSync } from 'node:fs';
import { test } from 'node:test';
import { verifyBundle } from '../../src/evidence/bundle/library.ts';
import { writeBundle } from '../../src/evidence/bundle/write.ts';
import { fc } from '../support/property.ts';
import { scratchFolder, write } from '../support/scratch.ts';
import { attestedAnew, edited, linesOf, pack, SESSION, story, unpack } from './support.ts';

const { ledger, ran } = await story();
const firstKey = await ledger.pem();
const retired = ledger.privateKey;
await ledger.core.rotateKey('ada', false);
await ledger.call();
const bundles = [unpack(await ledger.exportAll(ran)), unpack(await ledger.exportAll(SESSION))];
const [one, many] = bundles;
const anew = (entries) => attestedAnew(entries, ledger.privateKey);
const pick = (items, index) => items[index % items.length];
const failed = async (entries) => (await ledger.verify(entries)).intact === false;

test('the bundles verify as they are, and when attested anew unchanged', async () => {
  for (const bundle of [one, many, anew(one), anew(many)]) assert.equal(await ledger.verdict(bundle), 'valid');
  assert.deepEqual((await ledger.verify(many)).contents, {
    bundle_schema: 'loopgrid-claude-code/selection-bundle/1',
    workspace_id: 'default',
    decision_id: null,
    decisions: 4,
    events: 13,
    witnesses: 7,
    disclosed: 1,
  });
});

test('any change to a byte of any entry is caught', async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.nat(),
      fc.nat(),
      fc.nat(),
      fc.constantFrom('', 'x', '0', '"'),
      async (which, entry, place, put) => {
        const bundle = pick(bundles, which);
        const name = pick(Object.keys(bundle), entry);
        const at = place % (bundle[name].length || 1);
        const text = bundle[name].slice(0, at) + put + bundle[name].slice(at + 1);
        fc.pre(text !== bundle[name]);
        assert.ok(await failed({ ...bundle, [name]: text }), `${name} at ${at}`);
      },
    ),
  );
});

test('a damaged ZIP fails or still holds the same entries, and never throws', async () => {
  const zip = pack(one);
  await fc.assert(
    fc.asyncProperty(
      fc.nat(zip.length - 1),
      fc.boolean(),
      fc.integer({ min: 1, max: 255 }),
      async (place, late, bits) => {
        const damaged = Buffer.from(zip);
        damaged[late ? zip.length - 1 - (place % 1200) : place] ^= bits;
        const { intact, contents } = await ledger.verify(damaged);
        assert.equal(contents?.events, intact ? 4 : undefined);
      },
    ),
  );
});

function placesIn(holder) {
  return Object.entries(holder).flatMap(([key, value]) => [
    [holder, key],
    ...(value && typeof value === 'object' ? placesIn(value) : []),
  ]);
}
function otherThan(value) {
  if (typeof value === 'string') return value.replace(/^.?/s, (first) => (first === 'a' ? 'b' : 'a'));
  return typeof value === 'number' ? value * 2 + 1 : !value;
}

test('any change to a record is caught, even when the real key attests it anew', async () => {
  const operations = {
    change: (holder, key) => Reflect.set(holder, key, otherThan(holder[key])),
    remove: (holder, key) => (Array.isArray(holder) ? holder.splice(Number(key), 1) : delete holder[key]),
    add: (holder, key) => (Array.isArray(holder) ? holder.push(holder[key]) : Reflect.set(holder, 'approved', true)),
  };
  const operation = fc.constantFrom(...Object.keys(operations));
  await fc.assert(
    fc.asyncProperty(fc.nat(), fc.nat(), fc.nat(), operation, async (which, entry, place, how) => {
      const bundle = pick(bundles, which);
      const name = pick(
        Object.keys(bundle).filter((each) => /(?<!attestation)\.jsonl?$/.test(each)),
        entry,
      );
      const changed = edited(bundle, name, (records) => {
        const [holder, key] = pick(placesIn(records), place);
        // The two things that the verifier says it cannot check: `seq`, and whether a wider selection is complete.
        fc.pre(!(key === 'seq' && how === 'change') && !(holder === records[0].selection && how === 'remove'));
        operations[how](holder, key);
      });
      assert.ok(await failed(anew(changed)), `${how} in ${name}: ${changed[name]}`);
    }),
    { numRuns: 800 },
  );
});

test('an entry that is added or removed is caught, attested anew or not', async () => {
  for (const bundle of bundles) {
    const changes = Object.keys(bundle).map((name) =>
      Object.fromEntries(Object.entries(bundle).filter(([kept]) => kept !== name)),
    );
    for (const changed of [...changes, { ...bundle, 'approval.txt': 'approved' }]) {
      assert.ok(await failed(changed));
      if (changed['bundle-attestation.json']) assert.ok(await failed(anew(changed)));
    }
  }
});

test('a witness cannot splice events out of the chain', async () => {
  const spliced = edited(one, 'chain-witness.jsonl', (witnesses) => {
    const [dropped] = witnesses.splice(0, 1);
    witnesses[0].proof.previous_chain_hash = dropped.proof.previous_chain_hash;
  });
  assert.match((await ledger.verify(anew(spliced))).failures[0].message, /^Witness \d+ .*: chain_hash_mismatch/);
});

test('a bundle’s own key is never trusted', async () => {
  const forger = await story();
  const forged = await forger.ledger.export(forger.ran);
  assert.equal(await ledger.verdict(forged), 'untrusted_key');
  const { valid, intact, signer, not_checked } = await verifyBundle(forged);
  assert.deepEqual({ valid, intact, signer }, { valid: false, intact: true, signer: 'unconfirmed' });
  assert.match(not_checked[0], /^The signer/);
});

test('a pin of the first key outlives a rotation, and the retired key cannot attest', async () => {
  assert.equal(await ledger.verdict(many, { trustedKey: firstKey }), 'valid');
  const signer = { algorithm: 'Ed25519', key_id: linesOf(many['events.jsonl'])[0].proof.key_id };
  const byRetired = attestedAnew({ ...many, 'public-key.pem': firstKey }, retired, { signer });
  assert.equal(await ledger.verdict(byRetired, { trustedKey: firstKey }), 'handover_invalid');
  const { 'key-handovers.jsonl': _, ...rest } = edited(
    byRetired,
    'manifest.json',
    ([{ files }]) => delete files.handovers,
  );
  assert.equal(await ledger.verdict(attestedAnew(rest, retired), { trustedKey: firstKey }), 'chain_broken');
});

test('a pin of a lost key confirms nothing that its successor attests', async () => {
  const { ledger, ran } = await story();
  const lost = await ledger.pem();
  rmSync(ledger.paths.signingKey);
  await ledger.core.rotateKey('ada', true);
  const bundle = await ledger.export(ran);
  assert.deepEqual(
    [await ledger.verdict(bundle), await ledger.verdict(bundle, { trustedKey: lost })],
    ['valid', 'unconfirmed'],
  );
});

test('a bundle must link to the checkpoint that is given', async () => {
  const { ledger, ran } = await story();
  const checkpoint = await ledger.renewCheckpoint();
  assert.equal(await ledger.verdict(await ledger.export(ran), { checkpoint }), 'checkpoint_mismatch');
  const linked = await ledger.export(ran, { checkpoint });
  assert.match((await ledger.verify(linked, { checkpoint })).checked.at(-1), /covers 4 of the 4 events/);
  for (const bad of ['', checkpoint.replace(/\n\d+\n/, '\n1\n'), await (await story()).ledger.renewCheckpoint()]) {
    assert.equal(await ledger.verdict(linked, { checkpoint: bad }), 'checkpoint_mismatch');
    await assert.rejects(ledger.export(ran, { checkpoint: bad }), { code: 'checkpoint_contradicted' });
  }
  await ledger.call();
  const later = await ledger.export((await ledger.call()).decision_id, { checkpoint });
  const { valid, not_checked } = await ledger.verify(later, { checkpoint });
  assert.ok(valid);
  assert.match(not_checked[0], /after the checkpoint \(3 of 3\)/);
});

test('the key attests nothing from a ledger that was edited, and no file is left', async () => {
  const edits = [
    `UPDATE events SET body = replace(body, '"auto_allowed"', '"blocked"') WHERE decision_id = ?`,
    `DELETE FROM events WHERE decision_id = ? AND event_type = 'policy_evaluated'`,
    `UPDATE events SET decision_id = 'dec_hidden' WHERE decision_id = ? AND event_type = 'tool_requested'`,
    `UPDATE policies SET policy = replace(policy, '"block"', '"allow"') WHERE ? IS NOT NULL`,
  ];
  for (const edit of edits) {
    const { ledger, ran } = await story();
    ledger.sql(edit, ran);
    const folder = scratchFolder();
    const file = write(`${folder}/out.zip`, 'earlier');
    await assert.rejects(writeBundle(await ledger.core.excerpt(ran), file, { includePolicy: true }), {
      code: 'ledger_corrupt',
    });
    assert.deepEqual(readdirSync(folder), ['out.zip']);
  }
  await assert.rejects((await ledger.core.excerpt(ran)).attest({}), { code: 'ledger_corrupt' });
});
