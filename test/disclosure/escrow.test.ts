import assert from 'node:assert/strict';
import { linkSync, readdirSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Decrypter, Encrypter } from 'age-encryption';
import { opens } from '../../src/evidence/commitment.ts';
import {
  assertUnjudged,
  assertVerifies,
  configure,
  logged,
  MARKER,
  MODES,
  repositorySettings,
  tree,
  userSettings,
} from '../gate/support.ts';
import { Ledger } from '../support/ledger.ts';
import { governed, ROOT, write } from '../support/scratch.ts';
import { auditor, shown } from './support.ts';

async function escrowed(mode = 'enforce', ...args: string[]) {
  const scratch = await governed(mode);
  const key = await auditor(scratch);
  await scratch.ok(['escrow', 'set', key.recipient, ...args]);
  const folder = join(scratch.state, 'escrow');
  return { scratch, key, folder, fileOf: (call) => join(folder, `${call.arguments_sha256}.age`) };
}

test('an escrowed input is nowhere in clear, and only the auditor’s identity opens it', async () => {
  const { scratch, key, fileOf } = await escrowed();
  const input = { file_path: join(scratch.project, MARKER), content: 'canary-7f3a' };
  assert.equal((await scratch.call('Write', input).pre()).status, 2);
  for (const file of tree(scratch.state))
    assert.ok(!statSync(file).isFile() || !readFileSync(file).includes('canary-7f3a'), file);

  const [call] = await scratch.log();
  const decrypter = new Decrypter();
  decrypter.addIdentity(key.identity);
  const kept = JSON.parse(await decrypter.decrypt(readFileSync(fileOf(call)), 'text'));
  assert.ok(opens({ sha256: call.arguments_sha256, salt: kept.salt }, input));
  assert.match(await scratch.ok(['log']), /transcript is gone; it is in escrow/);

  const stranger = await shown(
    scratch,
    call.decision_id,
    '--open',
    '--identity',
    (await auditor(scratch, 'other')).file,
  );
  assert.deepEqual([stranger.status, stranger.input], [1, undefined]);
  assert.match(stranger.input_missing, /another identity/);
  assert.match(
    (await scratch.cli(['show', call.decision_id, '--identity', write(join(scratch.folder, 'empty'), '')])).stderr,
    /not an age identity/,
  );
  new Ledger(scratch.home).sql('DELETE FROM salts');
  assert.deepEqual((await shown(scratch, call.decision_id, '--open', '--identity', key.file)).input, input);
});

test('a forged escrow file is never shown as the call', async () => {
  const { scratch, key, fileOf } = await escrowed();
  await scratch.bash('echo real').pre();
  const [call] = await scratch.log();
  const encrypter = new Encrypter();
  encrypter.addRecipient(key.recipient);
  const forged = {
    format: 'loopgrid-claude-code/escrow/1',
    sha256: call.arguments_sha256,
    salt: '0'.repeat(64),
    value: { command: 'forged' },
  };
  write(fileOf(call), await encrypter.encrypt(JSON.stringify(forged)));
  const { stdout } = await scratch.cli(['show', call.decision_id, '--identity', key.file]);
  assert.match(stdout, /its escrow does not match the commitment/);
  assert.doesNotMatch(stdout, /forged/);
});

test('only the chosen calls are kept, those without a verdict too, until escrow is off', async () => {
  const { scratch, folder } = await escrowed('observe', '--effects', 'git.*,guard.tamper', '--tools', 'bash');
  await scratch.bash('git reset --hard').pre();
  await scratch.bash('echo other').pre();
  await scratch.call('Write', { file_path: join(scratch.project, MARKER), content: '' }).pre();
  configure(scratch, { policy: 'absent' });
  await scratch.bash('git reset --hard').pre();
  await scratch.ok(['escrow', 'off']);
  await scratch.bash('git reset --hard').pre();
  const kept = readdirSync(folder);
  assert.deepEqual(
    (await scratch.log()).map((call) => kept.includes(`${call.arguments_sha256}.age`)),
    [true, false, false, true, false],
  );
});

test('a call whose input cannot be kept gets no verdict', async () => {
  for (const mode of MODES) {
    const { scratch, folder } = await escrowed(mode);
    write(folder, 'in the way');
    assertUnjudged(await scratch.bash('ls').pre(), mode, /could not be kept in escrow/);
    rmSync(folder);
    configure(scratch, { escrow: { recipient: `age1${'q'.repeat(58)}` } });
    await scratch.bash('ls').pre();
    assert.deepEqual(await logged(scratch, 'verdict', 'gap'), [
      [null, 'escrow_failed'],
      [null, 'escrow_failed'],
    ]);
    assert.match(await scratch.ok(['status']), /Problem +The recipient is not a valid age/);
  }
});

test('erase destroys the bytes and leaves the chain valid', async () => {
  const { scratch, key, folder, fileOf } = await escrowed();
  for (const word of ['a', 'b', 'c']) await scratch.bash(`echo ${word}`).pre();
  const [a, b, c] = await scratch.log();
  const witness = join(scratch.folder, 'same-blocks');
  linkSync(fileOf(a), witness);
  await scratch.ok(['escrow', 'erase', a.decision_id]);
  assert.deepEqual(new Set(readFileSync(witness)), new Set([0]));
  assert.equal((await shown(scratch, a.decision_id, '--identity', key.file)).input_missing, 'the transcript is gone');

  utimesSync(write(join(folder, 'left.draft'), 'x'), 1, 1);
  utimesSync(fileOf(b), new Date(), new Date(Date.now() + 60_000));
  assert.equal(JSON.parse(await scratch.ok(['escrow', 'erase', '--until', c.seen_at, '--json'])).erased, 2);
  assert.deepEqual(tree(folder), [fileOf(c)]);
  assert.equal((await scratch.cli(['escrow', 'erase'])).status, 1);
  await assertVerifies(scratch);
});

test('the model cannot redirect, stop or erase escrow', async () => {
  const { scratch, key } = await escrowed();
  for (const args of [['set', key.recipient], ['off'], ['erase', '--until', '0s']]) {
    assert.match((await scratch.cli(['escrow', ...args], { env: { CLAUDECODE: '1' } })).stderr, /Only a person/);
    assert.equal((await scratch.bash(`loopgrid escrow ${args.join(' ')}`).pre()).status, 2);
  }
});

test('set refuses a secret key without printing it, and a misspelt effect', async () => {
  const { scratch, key } = await escrowed();
  const { status, stderr } = await scratch.cli(['escrow', 'set', key.identity]);
  assert.deepEqual([status, stderr.includes(key.identity)], [1, false]);
  assert.match(
    (await scratch.cli(['escrow', 'set', key.recipient, '--effects', 'git.discrd'])).stderr,
    /did you mean "git.discard"/,
  );
});

test('status says how long calls can be opened', async () => {
  const { scratch, key } = await escrowed();
  await scratch.ok(['enable', 'observe']);
  assert.match(await scratch.ok(['status']), new RegExp(`30 days.*\nEscrow .*${key.recipient}`));
  userSettings(scratch, { cleanupPeriodDays: 365 });
  assert.match(await scratch.ok(['status']), /365 days/);
  repositorySettings(scratch, { cleanupPeriodDays: 1 });
  assert.match(await scratch.ok(['status']), / 1 day,/);
});

test('the age library is not in the hook’s bundle', async () => {
  await governed();
  const holdsAge = (name) => readFileSync(join(ROOT, 'dist', name), 'utf8').includes('age-encryption.org/v1');
  assert.deepEqual([holdsAge('hook.cjs'), holdsAge('age.cjs')], [false, true]);
});
