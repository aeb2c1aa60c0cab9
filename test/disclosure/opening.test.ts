import assert from 'node:assert/strict';
import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Ledger } from '../support/ledger.ts';
import { governed, write } from '../support/scratch.ts';
import { shown, transcribed, transcriptOf } from './support.ts';

test('log and show display the real command, and JSON and CSV hold it only with --open', async () => {
  const scratch = await governed();
  await transcribed(scratch, 'Bash', { command: 'echo canary' });
  appendFileSync(transcriptOf(scratch), '{"type":"assistant","message":{"content":[{"type":"tool_use","i');
  const [{ decision_id }] = await scratch.log();
  for (const args of [['log'], ['show', decision_id]]) assert.match(await scratch.ok(args), /echo canary/);
  for (const args of [
    ['log', '--json'],
    ['log', '--csv'],
    ['show', decision_id, '--json'],
  ]) {
    assert.doesNotMatch(await scratch.ok(args), /canary/);
    assert.match(await scratch.ok([...args, '--open']), /echo canary/);
  }
});

test('a command cannot hide part of itself or drive the terminal', async () => {
  const scratch = await governed();
  await transcribed(scratch, 'Bash', { command: 'echo \u001b[2K\r\u202e\u3164\ufe0f\u00a0\nend' });
  const [{ decision_id }] = await scratch.log();
  assert.ok((await scratch.ok(['log'])).includes(String.raw`echo \u{1b}[2K\u{d}\u{202e}\u{3164}\u{fe0f}\u{a0}\nend`));
  assert.doesNotMatch(await scratch.ok(['show', decision_id]), /[^\n -~]/);
});

test('an edited transcript is never shown as the call', async () => {
  const scratch = await governed();
  await transcribed(scratch, 'Bash', { command: 'echo real' }, { command: 'echo forged' });
  const text = await scratch.ok(['log']);
  assert.match(text, /\(the transcript does not match the commitment\)/);
  assert.doesNotMatch(text, /forged/);
});

test('a leading cd and a default that only one side has do not keep an input closed', async () => {
  const scratch = await governed();
  const edit = { file_path: 'a', old_string: 'x', new_string: 'y' };
  const inputs = [{ command: 'ls' }, { ...edit, file_path: join(scratch.project, 'a'), replace_all: false }];
  await transcribed(scratch, 'Bash', inputs[0], { command: `cd ${scratch.project} && ls` });
  await transcribed(scratch, 'Edit', inputs[1], edit);
  assert.deepEqual(
    (await scratch.log('--open')).map(({ input }) => input),
    inputs,
  );
});

test('show says why a value is missing, and checks one that is supplied', async () => {
  const scratch = await governed();
  const call = await transcribed(scratch, 'Bash', { command: 'ls x' });
  const [{ decision_id: id }] = await scratch.log();
  assert.equal((await shown(scratch, id)).result_missing, 'never recorded');
  await call.fail('Exit code 2');
  assert.equal((await shown(scratch, id)).result_missing, 'not in the transcript');
  rmSync(transcriptOf(scratch));
  assert.match(await scratch.ok(['log']), /\(the transcript is gone\)/);

  const file = join(scratch.folder, 'value');
  for (const [value, expected] of [
    [{ command: 'ls x' }, [0, 'input']],
    ['Exit code 2\n', [0, 'result']],
    [{ command: 'ls y' }, [2, null]],
  ]) {
    const { status, supplied } = await shown(scratch, id, '--value', write(file, value));
    assert.deepEqual([status, supplied], expected);
  }
  new Ledger(scratch.home).sql('DELETE FROM salts');
  const unsalted = await scratch.cli(['show', id, '--value', file]);
  assert.equal(unsalted.status, 1);
  assert.match(unsalted.stderr, /cannot be checked: its salt/);
});
