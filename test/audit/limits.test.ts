import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { configPath } from '../gate/support.ts';
import { connect } from '../support/mcp.ts';
import { governed, Scratch, write } from '../support/scratch.ts';
import { anotherSession, audited, CANARY, Transcript } from './support.ts';

test('finding no transcript is not a clean audit', async (t) => {
  const scratch = await governed();
  const { status, stdout } = await scratch.cli(['audit']);
  assert.equal(status, 1);
  assert.match(stdout, /No transcript to audit was found in .*projects\.\n\nNothing was audited/);
  assert.equal((await (await connect(t, scratch)).ok('audit_session')).result, 'not_audited');
  await new Transcript(scratch).recorded(scratch);
  assert.equal((await audited(scratch, ['--session', 'unknown'])).status, 1);
});

test('an audit that cannot run exits 1 and names the cause', async () => {
  const scratch = new Scratch();
  const fails = async (args: string[], cause: RegExp) => {
    const { status, stdout, stderr } = await scratch.cli(['audit', ...args]);
    assert.deepEqual([status, stdout], [1, '']);
    assert.match(stderr, cause);
  };
  await fails([], /was never enabled/);
  await scratch.ok(['disable']);
  assert.equal(existsSync(scratch.state), false);
  await scratch.ok(['enable', 'observe']);
  await fails(['--transcripts', 'nowhere'], /nowhere is not a folder/);
  await fails(['--since', 'yesterday'], /Use a date such as/);
  await fails(['--since', '1h', '--until', '2h'], /ends before it starts/);
  write(configPath(scratch), '{');
  await fails([], /config\.json, line 1/);
});

test('a deleted or shortened transcript makes the audit incomplete', async () => {
  const scratch = await governed();
  const [main, subagent] = [new Transcript(scratch), new Transcript(scratch, { subagent: 'agent-1' })];
  await main.recorded(scratch);
  await subagent.recorded(scratch);
  const fork = anotherSession(scratch);
  fork.missed('Glob');
  const outcome = async () => {
    const { status, result, omitted } = await audited(scratch);
    return [status, result, ...omitted];
  };
  assert.deepEqual(await outcome(), [0, 'clean']);
  rmSync(main.file);
  assert.deepEqual(await outcome(), [0, 'incomplete', 'calls_missing']);
  rmSync(subagent.file);
  assert.deepEqual(await outcome(), [0, 'incomplete', 'transcript_missing']);
  fork.result(fork.use(undefined, 'Bash', { requestSessionId: 'a session that left nothing else' }));
  assert.deepEqual(await outcome(), [0, 'incomplete', 'transcript_missing', 'transcript_missing']);
});

test('a torn line is named by file and line, and hides no call around it', async () => {
  const scratch = await governed();
  const transcript = new Transcript(scratch);
  const fragment = `{"parentUuid":null,"type":"user","message":"${CANARY}`;
  const before = transcript.missed();
  transcript.append(fragment);
  const swallowed = transcript.missed();
  transcript.append(`\r\n${fragment}`);
  const found = await audited(scratch);
  assert.deepEqual(
    found.named,
    [before, swallowed].map((id) => ['no_evidence', id]),
  );
  assert.deepEqual(
    found.not_checked.map(({ kind, file, line }) => [kind, file, line]),
    [3, 6].map((line) => ['torn_line', transcript.file, line]),
  );
  assert.ok(!JSON.stringify(found).includes(CANARY));
});

test('a transcript cannot write to the auditor’s terminal', async () => {
  const scratch = await governed();
  const transcript = new Transcript(scratch);
  transcript.result(transcript.use('id\u001b[2J\nNo gap.', 'mcp__a__\u202eb'));
  const { stdout } = await scratch.cli(['audit']);
  assert.ok(stdout.includes('id\\u{1b}[2J\\nNo gap.  mcp__a__\\u{202e}b'), stdout);
});

test('audit_session takes the latest session or a named one, and its answer is bounded', async (t) => {
  const scratch = await governed();
  const [early, late] = [anotherSession(scratch), anotherSession(scratch)];
  const id = early.missed();
  for (let count = 0; count < 500; count++) late.missed();
  late.append('torn\n'.repeat(500));
  utimesSync(late.file, new Date(), new Date(Date.now() + 1000));
  const { ok, fails } = await connect(t, scratch);
  const latest = await ok('audit_session');
  assert.deepEqual([latest.result, latest.sessions, latest.gap_count], ['gaps', [late.session], 500]);
  assert.ok(latest.gaps.length > 20 && latest.not_checked.length > 0);
  assert.ok(JSON.stringify(latest).length < 20_000);
  assert.ok(!JSON.stringify(latest).includes(CANARY));
  assert.deepEqual(
    (await ok('audit_session', { session: early.session })).gaps.map(({ tool_use_id }) => tool_use_id),
    [id],
  );
  assert.equal((await ok('audit_session', { session: '../..' })).result, 'not_audited');
  await fails('bad_input', 'audit_session', { transcripts: '/' });
});

test('500 MB of transcript is audited in under 200 MB of memory, with progress on a terminal', async (t) => {
  const scratch = await governed();
  const transcript = new Transcript(scratch);
  const content = 'x'.repeat(25_000);
  for (let count = 0; count < 20_000; count++) transcript.result(transcript.use(undefined, 'Glob'), { content });
  const id = transcript.missed();
  assert.ok(statSync(transcript.file).size > 500e6);
  const peak = join(scratch.folder, 'peak');
  const probe = write(
    join(scratch.folder, 'probe.cjs'),
    `process.stderr.isTTY = true;
    process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(peak)}, String(process.resourceUsage().maxRSS)));`,
  );
  const began = performance.now();
  const { named, stderr } = await audited(scratch, [], { env: { NODE_OPTIONS: `--require "${probe}"` } });
  const megabytes = Number(readFileSync(peak, 'utf8')) / 1024;
  t.diagnostic(`${Math.round(megabytes)} MB, ${Math.round(performance.now() - began)} ms`);
  assert.deepEqual(named, [['no_evidence', id]]);
  assert.match(stderr, /Auditing: [\d,]+ \(\d+%\)/);
  assert.ok(megabytes < 200, `${megabytes} MB`);
});
