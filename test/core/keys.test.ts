import assert from 'node:assert/strict';
import { copyFileSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { seal } from '../../src/evidence/event.ts';
import { SigningKey } from '../../src/evidence/keys.ts';
import { Ledger } from '../support/ledger.ts';
import { answerOf, governed, write } from '../support/scratch.ts';

async function pin(scratch, name) {
  return write(join(scratch.folder, name), await scratch.ok(['key', 'show']));
}
const status = async (scratch, ...args) => (await scratch.cli(['verify', ...args])).status;

test('after rotations everything verifies, under a pin of any key in the line', async () => {
  const scratch = await governed();
  const pins = [await pin(scratch, 'first.pem')];
  for (const name of ['second.pem', 'third.pem']) {
    await scratch.ok(['key', 'rotate']);
    await scratch.bash('ls').pre();
    await scratch.ok(['checkpoint']);
    pins.push(await pin(scratch, name));
  }
  assert.equal(new Set(pins.map((file) => readFileSync(file, 'utf8'))).size, 3);
  for (const file of pins) assert.equal(await status(scratch, '--key', file), 0);
  for (const { decision_id } of await scratch.log()) await scratch.ok(['show', decision_id]);
  assert.deepEqual(
    readdirSync(scratch.state).filter((name) => name.includes('key')),
    ['signing-key.pem'],
  );
  const stranger = write(join(scratch.folder, 'other.pem'), new SigningKey(SigningKey.generatePem()).publicKey.pem);
  assert.equal(await status(scratch, '--key', stranger), 2);
});

test('hooks that run during rotations are all recorded', async () => {
  const scratch = await governed();
  await scratch.bash('ls').pre();
  const calls = Array.from({ length: 12 }, () => scratch.bash('ls').pre());
  await Promise.all([scratch.ok(['key', 'rotate']), scratch.ok(['key', 'rotate'])]);
  assert.deepEqual(new Set((await Promise.all(calls)).map(answerOf)), new Set(['pass']));
  assert.equal((await scratch.log()).length, 13);
  assert.equal(await status(scratch), 0);
});

test('a crash on either side of the handover loses neither key', async () => {
  const ledger = new Ledger();
  await ledger.call();
  const { signingKey } = ledger.paths;
  const old = readFileSync(signingKey);
  writeFileSync(`${signingKey}.next`, SigningKey.generatePem());
  await ledger.call();
  assert.deepEqual(readFileSync(signingKey), old);

  await ledger.core.rotateKey('dev', false);
  renameSync(signingKey, `${signingKey}.next`);
  writeFileSync(signingKey, old);
  assert.ok((await ledger.core.verify()).valid);
  await ledger.call();
  assert.ok((await ledger.core.verify()).valid);
  assert.ok(!existsSync(`${signingKey}.next`));
});

test('a retired key that leaks cannot continue the chain', async () => {
  const ledger = new Ledger();
  await ledger.call();
  const retired = new SigningKey(readFileSync(ledger.paths.signingKey));
  await ledger.core.rotateKey('dev', false);
  await ledger.call();
  const [last] = ledger.sql('SELECT * FROM events ORDER BY seq DESC LIMIT 1');
  const { proof } = seal(JSON.parse(last.body), last.previous_chain_hash, retired);
  ledger.sql('UPDATE events SET signature = ?, key_id = ? WHERE seq = ?', proof.signature, proof.key_id, last.seq);
  assert.equal((await ledger.core.verify(undefined, { trusted: retired.publicKey })).intact, false);
});

test('a lost key can be replaced, which keeps the history and shows the break', async () => {
  const scratch = await governed();
  await scratch.bash('ls').pre();
  const first = await pin(scratch, 'first.pem');
  assert.match((await scratch.cli(['key', 'rotate', '--lost'])).stderr, /No key is lost/);
  rmSync(join(scratch.state, 'signing-key.pem'));
  assert.match((await scratch.bash('ls').pre()).stderr, /key rotate --lost/);
  assert.deepEqual([await status(scratch), await status(scratch, '--key', first)], [3, 0]);

  assert.equal((await scratch.cli(['key', 'rotate', '--lost'], { env: { CLAUDECODE: '1' } })).status, 1);
  await scratch.ok(['key', 'rotate', '--lost']);
  assert.equal(answerOf(await scratch.bash('ls').pre()), 'pass');
  assert.equal((await scratch.log()).length, 3);
  assert.match(await scratch.ok(['verify']), /a lost key was replaced/);
  assert.deepEqual([await status(scratch), await status(scratch, '--key', first)], [0, 3]);
});

test('a new key does not sign on to a ledger that was altered', async () => {
  const ledger = new Ledger();
  await ledger.call();
  ledger.sql(`UPDATE events SET body = replace(body, 'Bash', 'Read')`);
  rmSync(ledger.paths.signingKey);
  await assert.rejects(ledger.core.rotateKey('dev', true), /does not verify/);
});

test('a ledger that was signed anew under another key fails against the pin', async () => {
  const [scratch, forger] = [await governed(), await governed()];
  for (const each of [scratch, forger]) await each.bash('ls').pre();
  const pinned = await pin(scratch, 'key.pem');
  for (const name of ['ledger.sqlite3', 'signing-key.pem'])
    copyFileSync(join(forger.state, name), join(scratch.state, name));
  assert.equal(await status(scratch, '--key', pinned), 2);
});
