import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { answerOf, governed, type Scratch, write } from '../support/scratch.ts';
import { assertVerifies, configure, FIXTURES, logged, openLedger, query, SILENT, tamper, toUser } from './support.ts';

const fixture = (...path: string[]) => readFileSync(join(FIXTURES, ...path), 'utf8');

const CAPTURED = {
  succeeded: [
    'agent',
    'bash-grep-no-match',
    'bash-in-subagent',
    'bash-ok',
    'edit',
    'mcp-ok',
    'notebook-edit',
    'read',
    'webfetch',
    'write',
  ],
  failed: ['bash-failing', 'mcp-is-error', 'read-missing', 'webfetch-failing'],
  launched: ['agent-background', 'bash-background', 'bash-past-timeout', 'monitor'],
  input_changed: ['updated-input'],
};

test('calls captured from Claude Code end in their states, paired by id in any order', async () => {
  const scratch = await governed('observe');
  configure(scratch, { tools: ['*'] });
  const calls = Object.entries(CAPTURED).flatMap(([state, names]) => names.map((name) => ({ state, name })));
  const send = (event: string, name: string) =>
    scratch.hook(event, { ...JSON.parse(fixture('payloads', `${event}.${name}.json`)), tool_use_id: name });
  for (const { name } of calls) assert.deepEqual(await send('PreToolUse', name), SILENT);
  for (const { name, state } of calls.toReversed()) {
    const ran = await send(state === 'failed' ? 'PostToolUseFailure' : 'PostToolUse', name);
    if (state === 'input_changed') assert.match(toUser(ran), /another input/);
    else assert.deepEqual(ran, SILENT);
  }
  assert.deepEqual(
    await logged(scratch, 'state', 'gap'),
    calls.map(({ state }) => [state, null]),
  );
  await assertVerifies(scratch);
});

test('a changed input is recorded with both commitments, and another key order is no change', async () => {
  const scratch = await governed();
  await scratch.call('mcp__t__x', { a: 1, b: 2 }, 'same').pre();
  await scratch.call('mcp__t__x', { b: 2, a: 1 }, 'same').post();
  await scratch.bash('echo hi', 'changed').pre();
  await scratch.bash('echo other', 'changed').post();
  const [same, changed] = await scratch.log();
  assert.deepEqual([same.state, changed.state], ['succeeded', 'input_changed']);
  const shown = await scratch.ok(['show', changed.decision_id, '--json']);
  assert.equal(new Set(shown.match(/(?<="arguments_sha256": ?")\w+/g)).size, 2);
});

test('an MCP tool’s reply cannot pass for a launch', async () => {
  const scratch = await governed();
  const call = scratch.call('mcp__t__x', {});
  await call.pre();
  await call.post({ backgroundTaskId: 'x', isAsync: true });
  assert.deepEqual(await logged(scratch, 'state'), [['succeeded']]);
});

test('a call that ran against its denial is kept as an incident', async () => {
  const scratch = await governed();
  const call = tamper(scratch);
  assert.equal(answerOf(await call.pre()), 'deny');
  await call.post();
  assert.deepEqual(await logged(scratch, 'verdict', 'state', 'incidents'), [
    ['blocked', 'succeeded', ['ran_against_denial']],
  ]);
  await assertVerifies(scratch);
});

test('a second result does not replace the first, and a result with no verdict is a gap', async () => {
  const scratch = await governed();
  const call = scratch.bash('echo hi');
  await call.pre();
  await call.fail();
  await call.post();
  await scratch.bash('echo hi').post();
  assert.deepEqual(await logged(scratch, 'state', 'gap', 'incidents'), [
    ['failed', null, ['repeated_result']],
    ['succeeded', 'no_verdict', []],
  ]);
});

test('two sessions may use the same tool-use id', async () => {
  const scratch = await governed();
  const call = { tool_name: 'Bash', tool_input: { command: 'echo hi' }, tool_use_id: 't' };
  for (const session_id of ['a', 'b'])
    assert.deepEqual(await scratch.hook('PreToolUse', { ...call, session_id }), SILENT);
  await scratch.hook('PostToolUse', { ...call, session_id: 'b', tool_response: '' });
  assert.deepEqual((await logged(scratch, 'state')).flat(), ['outcome_unknown', 'succeeded']);
});

test('an attempt that died before its verdict resumes under its salt', async () => {
  const scratch = await governed();
  const call = scratch.bash('echo hi');
  await call.pre();
  openLedger(scratch).exec('DELETE FROM events').close(); // Leaves the call record, as such a death does.
  const [record] = query(scratch, 'SELECT arguments_sha256 FROM calls');
  assert.deepEqual([await call.pre(), await call.post()], [SILENT, SILENT]);
  assert.deepEqual(await logged(scratch, 'state', 'arguments_sha256'), [['succeeded', record?.arguments_sha256]]);
});

/** Starts the call that each transcript record answers, and writes the records where Claude Code would. */
async function replay(scratch: Scratch, names: string[], tail = '') {
  const main = join(scratch.home, '.claude', 'projects', 'project', `${scratch.session}.jsonl`);
  let lines = '';
  for (const name of names) {
    const record = { ...JSON.parse(fixture('transcripts', `${name}.jsonl`)), sessionId: scratch.session };
    await scratch.bash('echo hi', record.message.content[0].tool_use_id).pre();
    const line = `${JSON.stringify(record)}\n`;
    if (record.isSidechain) write(join(main.replace(/\.jsonl$/, ''), 'subagents', 'agent-a.jsonl'), line);
    else lines += line;
  }
  write(main, lines + tail);
}

test('at a session’s end refused calls become not_run, and interrupted ones stay outcome_unknown', async () => {
  const scratch = await governed();
  const names = readdirSync(join(FIXTURES, 'transcripts')).map((name) => name.replace('.jsonl', ''));
  await replay(scratch, names);
  assert.deepEqual(await scratch.hook('SessionEnd'), SILENT);
  assert.deepEqual(
    (await scratch.log()).map(({ state }, index) => [names[index], state]),
    names.map((name) => [name, /^(interrupted|success|failed)/.test(name) ? 'outcome_unknown' : 'not_run']),
  );
  await assertVerifies(scratch);
});

test('reconcile reads a transcript whose last line is torn', async () => {
  const scratch = await governed();
  await replay(scratch, ['user-no', 'interrupted'], fixture('transcripts', 'deny-rule.jsonl').slice(0, -40));
  const { closed_as_not_run, open } = JSON.parse(await scratch.ok(['reconcile', '--json']));
  assert.deepEqual([closed_as_not_run, open.length], [1, 1]);
  assert.deepEqual((await logged(scratch, 'state')).flat(), ['not_run', 'outcome_unknown']);
});

test('a tool that prints a refusal does not make its call not_run', async () => {
  const scratch = await governed();
  const failed = JSON.parse(fixture('transcripts', 'failed-exit-3.jsonl'));
  const [block] = failed.message.content;
  block.content = fixture('transcripts', 'user-no.jsonl');
  await scratch.bash('echo hi', block.tool_use_id).pre();
  await replay(scratch, [], JSON.stringify({ ...failed, sessionId: scratch.session }));
  await scratch.hook('SessionEnd');
  assert.deepEqual(await logged(scratch, 'state'), [['outcome_unknown']]);
});

test('reconcile records a person’s finding once, and not from inside Claude Code', async () => {
  const scratch = await governed();
  await scratch.bash('echo hi').pre();
  const [{ decision_id }] = await scratch.log();
  const reconcile = ['reconcile', decision_id, '--found', 'failed'];
  assert.equal((await scratch.cli(reconcile, { env: { CLAUDECODE: '1' } })).status, 1);
  await scratch.ok(reconcile);
  assert.match((await scratch.cli(reconcile)).stderr, /nothing to reconcile/);
  assert.deepEqual(await logged(scratch, 'state', 'reconciled'), [['failed', true]]);
});
