import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { test } from 'node:test';
import { answerOf, governed } from '../support/scratch.ts';
import {
  assertUnjudged,
  assertUnrecorded,
  assertVerifies,
  BOM,
  logged,
  MARKER,
  MODES,
  query,
  SILENT,
  spooled,
} from './support.ts';

const payload = (input: string, id = 't') =>
  `{"session_id":"s","tool_name":"Bash","tool_input":${input},"tool_response":"","tool_use_id":"${id}"}`;

const BAD: [name: string, input: () => string | Uint8Array, gap: string, cause: RegExp][] = [
  ['empty input', () => '', 'bad_input', /is empty/],
  ['cut-off JSON', () => payload('{"command":"echo hi"}').slice(0, 60), 'bad_input', /cut off/],
  ['bytes that are not text', () => Buffer.from([0xff, 0, 0xfe]), 'bad_input', /not JSON/],
  ['JSON that is not an object', () => '[null]', 'bad_input', /not a JSON object/],
  ['a tool input that is not an object', () => payload('"echo hi"'), 'bad_input', /no tool_input/],
  [
    'JSON nested too deeply',
    () => payload(`${'{"a":'.repeat(100_000)}1${'}'.repeat(100_000)}`),
    'input_too_large',
    /nested/,
  ],
  ['a missing id', () => payload('{"command":"echo hi"}', ''), 'missing_id', /no session or tool-use id/],
  ['input over 64 MiB', () => payload(`{"command":"${'x'.repeat(65 << 20)}"}`), 'input_too_large', /over 64 MiB/],
];

for (const mode of MODES) {
  for (const [name, make, gap, cause] of BAD) {
    test(`in ${mode} mode ${name} gets the contract’s answer before and after a call, and is recorded`, async () => {
      const scratch = await governed(mode);
      const input = make();
      assertUnjudged(await scratch.hook('PreToolUse', input), mode, cause);
      assert.deepEqual(await logged(scratch, 'gap', 'state'), [
        [gap, mode === 'enforce' ? 'denied' : 'outcome_unknown'],
      ]);
      assertUnrecorded(await scratch.hook('PostToolUse', input));
      assert.equal((await scratch.log()).at(-1).state, 'needs_reconciliation');
      assert.deepEqual(spooled(scratch), []);
      await assertVerifies(scratch);
    });
  }
}

test('a result that cannot be parsed is filed under its call', async () => {
  const scratch = await governed();
  const call = scratch.bash('echo hi');
  await call.pre();
  assertUnrecorded(await call.post(JSON.parse(`${'['.repeat(600)}${']'.repeat(600)}`)));
  assert.deepEqual(await logged(scratch, 'verdict', 'state'), [['auto_allowed', 'needs_reconciliation']]);
});

test('a BOM and CRLF change no verdict', async () => {
  const scratch = await governed();
  const calls = [
    { tool_name: 'Bash', tool_input: { command: 'echo hi' }, answer: 'pass' },
    { tool_name: 'Write', tool_input: { file_path: `${scratch.project}/${MARKER}`, content: '' }, answer: 'deny' },
  ];
  for (const { answer, ...call } of calls) {
    const json = JSON.stringify({ session_id: 's', tool_use_id: answer, ...call }, null, 2);
    assert.equal(answerOf(await scratch.hook('PreToolUse', `${BOM}${json}\n`.replaceAll('\n', '\r\n'))), answer);
  }
  assert.deepEqual((await logged(scratch, 'verdict')).flat(), ['auto_allowed', 'blocked']);
});

test('lone surrogates, odd keys, huge numbers and brackets in strings are ordinary', async () => {
  const scratch = await governed();
  const input = `{"\\ud83d":"\\ud83d","__proto__":{"a":1},"toJSON":1,"n":1e999,"s":"\\\\\\"${'['.repeat(900)}"}`;
  const text = payload(input, 't\\udc00').replace('Bash', 'mcp__t__\\ud83d');
  for (const event of ['PreToolUse', 'PostToolUse']) assert.deepEqual(await scratch.hook(event, text), SILENT);
  assert.deepEqual(await logged(scratch, 'state', 'gap'), [['succeeded', null]]);
  await assertVerifies(scratch);
});

test('a 50 MB multi-byte result gives one small record that commits to all of it', async () => {
  const scratch = await governed();
  const call = scratch.bash('echo hi');
  const stdout = 'é語😀\n'.repeat(5_000_000);
  await call.pre();
  assert.deepEqual(await call.post({ stdout }), SILENT);
  const [{ state, result_sha256 }] = await scratch.log();
  const [row] = query<{ salt: string }>(scratch, `SELECT salt FROM salts WHERE sha256 = '${result_sha256}'`);
  const opened = createHash('sha256')
    .update(row?.salt ?? '', 'hex')
    .update(JSON.stringify({ stdout }));
  assert.deepEqual([state, result_sha256], ['succeeded', opened.digest('hex')]);
  assert.ok(statSync(scratch.ledger).size < 200_000);
});

test('an oversize result is filed under its own call', async () => {
  const scratch = await governed();
  const call = scratch.bash('echo hi');
  await call.pre();
  assertUnrecorded(await call.post({ stdout: 'x'.repeat(70 << 20) }));
  assert.deepEqual(await logged(scratch, 'verdict', 'state'), [['auto_allowed', 'needs_reconciliation']]);
});
