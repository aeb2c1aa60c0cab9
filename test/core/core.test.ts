import assert from 'node:assert/strict';
import { createHash, verify } from 'node:crypto';
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { canonical } from '../../src/evidence/canonical.ts';
import { SigningKey } from '../../src/evidence/keys.ts';
import { Ledger } from '../support/ledger.ts';
import { fc } from '../support/property.ts';

const TAMPER = { effects: ['guard.tamper'] };
const types = async (ledger, { decision_id }) =>
  (await ledger.core.decision(decision_id)).events.map((e) => e.event_type);
const policy = (id, verdict) => ({ id, default: verdict, labels: {}, rules: [] });

test('events are hashed, chained and signed as LoopGrid v0.8 specifies', async () => {
  const ledger = new Ledger();
  const call = await ledger.call();
  await call.finish();
  const { pem } = await ledger.core.publicKey();
  const hash = (...parts) => createHash('sha256').update(Buffer.concat(parts)).digest();
  let previous = Buffer.alloc(32);
  for (const { seq: _, proof, ...body } of (await ledger.core.decision(call.decision_id)).events) {
    assert.equal(Object.keys(body).length, 9);
    assert.match(body.occurred_at, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{6})?\+00:00$/);
    previous = hash(previous, hash(Buffer.from(canonical(body))));
    assert.equal(proof.chain_hash, previous.toString('hex'));
    assert.ok(verify(null, previous, pem, Buffer.from(proof.signature, 'base64')));
  }
  assert.deepEqual(await types(ledger, call), [
    'decision_created',
    'policy_evaluated',
    'tool_requested',
    'tool_result',
  ]);
});

test('every key of a call but the protocol’s own service_name survives redaction', async () => {
  const ledger = new Ledger();
  const call = await ledger.call();
  await call.finish();
  const text = JSON.stringify((await ledger.core.decision(call.decision_id)).events);
  assert.deepEqual(text.match(/"\w+":\{"redacted"/g), ['"service_name":{"redacted"']);
});

test('an observed block is a shadow decision, and its result is accepted', async () => {
  const ledger = new Ledger();
  const call = await ledger.call({ ...TAMPER, mode: 'observe' });
  await call.finish();
  assert.deepEqual([call.verdict.decision, call.verdict.shadow_decision], [undefined, 'blocked']);
  const { verdict, enforced, state, incidents } = await call.summary();
  assert.deepEqual([verdict, enforced, state, incidents], ['blocked', false, 'succeeded', []]);
});

test('a report is recorded once, and a second result is kept as an incident', async () => {
  const ledger = new Ledger();
  const call = await ledger.call();
  await call.finish({ result_sha256: 'a' }, 'rpt_1');
  await call.finish({ result_sha256: 'a' }, 'rpt_1');
  await assert.rejects(call.finish({ result_sha256: 'b' }, 'rpt_1'), { code: 'idempotency_conflict' });
  assert.equal((await types(ledger, call)).length, 4);
  await call.finish({ execution_status: 'failed' });
  const { state, incidents } = await call.summary();
  assert.deepEqual([state, incidents], ['succeeded', ['repeated_result']]);
});

test('a policy gets a new version only when it changes, and a call judged under the old one is refused', async () => {
  const ledger = new Ledger();
  const apply = async (verdict) => (await ledger.core.applyPolicy(policy('team', verdict), 'dev')).applied.version;
  assert.deepEqual([await apply('allow'), await apply('allow')], ['1', '1']);
  const { request } = await ledger.call({ policy: 'team' });
  assert.equal(await apply('block'), '2');
  await assert.rejects(ledger.core.decideCall({ ...request, key: 'another' }), { code: 'policy_changed' });
  assert.equal((await ledger.call({ policy: 'team' })).verdict.decision, 'blocked');
  assert.equal((await ledger.list({ source: 'operator' })).length, 2);
});

test('an edited policy fails verification', async () => {
  const ledger = new Ledger();
  await ledger.core.applyPolicy(policy('team', 'block'), 'dev');
  assert.ok((await ledger.core.verify()).valid);
  ledger.sql(`UPDATE policies SET policy = replace(policy, 'block', 'allow')`);
  assert.deepEqual((await ledger.core.verify()).failures[0].reasons, ['policy_mismatch']);
});

test('any change to a stored event is caught, for the ledger and for its decision', async () => {
  const ledger = new Ledger();
  for (const options of [{}, TAMPER, {}]) await (await ledger.call(options)).finish();
  const rows = ledger.sql('SELECT * FROM events');
  const column = fc.constantFrom(
    'body',
    'event_type',
    'content_hash',
    'previous_chain_hash',
    'chain_hash',
    'signature',
    'key_id',
  );
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...rows),
      column,
      fc.nat(),
      fc.constantFrom(...'0aA" '),
      async (row, name, at, letter) => {
        const index = at % row[name].length;
        fc.pre(row[name][index] !== letter);
        const set = (value) => ledger.sql(`UPDATE events SET ${name} = ? WHERE seq = ?`, value, row.seq);
        set(row[name].slice(0, index) + letter + row[name].slice(index + 1));
        assert.equal((await ledger.core.verify()).valid, false);
        assert.equal((await ledger.core.verify(row.decision_id)).valid, false);
        set(row[name]);
      },
    ),
    { numRuns: 120 },
  );
  assert.ok((await ledger.core.verify()).valid);
});

test('a removed or reassigned event is caught', async () => {
  for (const edit of [
    'DELETE FROM events',
    `UPDATE events SET decision_id = 'x'`,
    `UPDATE events SET workspace_id = 'x'`,
  ]) {
    const ledger = new Ledger();
    const call = await ledger.call();
    await call.finish();
    await ledger.call();
    ledger.sql(`${edit} WHERE event_type = 'tool_result'`);
    assert.equal((await ledger.core.verify()).valid, false, edit);
    assert.equal((await ledger.core.verify(call.decision_id)).valid, false, edit);
  }
});

test('a lost or swapped key is never replaced in silence', async () => {
  const first = new Ledger();
  await first.call();
  const { home, signingKey } = first.paths;
  rmSync(signingKey);
  await assert.rejects(new Ledger(home).call(), { code: 'key_unavailable', message: /is missing/ });
  writeFileSync(signingKey, SigningKey.generatePem());
  await assert.rejects(new Ledger(home).call(), { code: 'key_unavailable', message: /which signed the ledger/ });
  assert.deepEqual((await new Ledger(home).core.verify()).failures[0].reasons, ['trusted_key_mismatch']);
});

test('a ledger from a newer release is refused and not touched', async () => {
  const ledger = new Ledger();
  await ledger.call();
  ledger.close();
  ledger.sql('PRAGMA user_version = 999');
  const before = readFileSync(ledger.paths.ledger);
  await assert.rejects(ledger.call(), { code: 'ledger_too_new' });
  assert.deepEqual(readFileSync(ledger.paths.ledger), before);
});

test('reading creates nothing', async () => {
  const ledger = new Ledger();
  assert.deepEqual(await ledger.list(), []);
  assert.equal((await ledger.core.verify()).checked_events, 0);
  assert.deepEqual(readdirSync(ledger.paths.home), []);
});

test('a long-lived process follows a ledger that was moved aside', async () => {
  const ledger = new Ledger();
  await ledger.call();
  renameSync(ledger.paths.folder, `${ledger.paths.folder}.old`);
  await ledger.call();
  const fresh = new Ledger(ledger.paths.home);
  assert.equal((await fresh.list()).length, 1);
  assert.ok((await fresh.core.verify()).valid);
});

test('filters and paging give each matching decision once, in either order', async () => {
  const ledger = new Ledger();
  const denied = [];
  for (let index = 0; index < 60; index++) {
    const call = await ledger.call(index % 3 ? { tool: 'Read' } : TAMPER);
    if (index % 3 === 0) denied.push(call.decision_id);
  }
  const ids = async (filter) => (await ledger.list(filter)).map(({ decision_id }) => decision_id);
  for (const filter of [{ state: 'denied' }, { verdict: 'blocked' }, { effect: 'guard.*' }, { tool: 'b*' }]) {
    assert.deepEqual(await ids({ ...filter, after: 0 }), denied);
    assert.deepEqual(await ids(filter), denied.toReversed());
  }
  const all = await ledger.list();
  assert.deepEqual(await ledger.list({ before: all[9].seq }), all.slice(10));
  assert.deepEqual(await ledger.list({ since: new Date(Date.now() + 60_000) }), []);
});
