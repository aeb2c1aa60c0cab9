import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { configure, FIXTURES, query, spooled, tamper } from '../gate/support.ts';
import { governed, write } from '../support/scratch.ts';
import { anotherSession, audited, CANARY, Transcript } from './support.ts';

test('a transcript with a call missing from the ledger is reported as a gap', async () => {
  const scratch = await governed();
  const transcript = new Transcript(scratch);
  await transcript.recorded(scratch);
  for (const tool of ['Glob', 'mcp__plugin_loopgrid_loopgrid__audit_session']) transcript.missed(tool);
  assert.match(await scratch.ok(['audit']), /1 governed call\n\nNo gap\./);

  const missed = [
    transcript.missed(),
    transcript.missed('mcp__plugin_loopgrid_loopgrid__audit_session_2'),
    new Transcript(scratch, { subagent: 'agent-1' }).missed('Write'),
  ];
  const found = await audited(scratch);
  assert.deepEqual([found.status, found.named], [2, missed.map((id) => ['no_evidence', id])]);
  const { stdout } = await scratch.cli(['audit']);
  assert.ok(stdout.includes(`${missed[0]}  Bash  ${transcript.file}:7\n`), stdout);
  assert.ok(!(stdout + JSON.stringify(found)).includes(CANARY));

  configure(scratch, { tools: ['Write'] });
  assert.deepEqual((await audited(scratch)).named, [['no_evidence', missed[2]]]);
});

test('calls that ran although denied, unjudged, changed or with no outcome are each named', async () => {
  const scratch = await governed();
  const transcript = new Transcript(scratch);
  const [denied, flagged] = [tamper(scratch), tamper(scratch)];
  const [unjudged, changed, open] = [scratch.bash('ls'), scratch.bash('ls'), scratch.bash('ls')];
  await transcript.around(denied, () => denied.pre());
  await transcript.around(flagged, () => flagged.pre().then(() => flagged.post()));
  await transcript.around(unjudged, () => unjudged.post());
  await transcript.around(changed, () => changed.pre().then(() => scratch.bash('pwd', changed.id).post()));
  await transcript.around(open, () => open.pre());
  const events = query(scratch, 'SELECT * FROM events');
  const { named, gaps } = await audited(scratch);
  assert.deepEqual(named, [
    ['ran_although_denied', denied.id],
    ['ran_although_denied', flagged.id],
    ['no_verdict', unjudged.id],
    ['input_changed', changed.id],
    ['no_outcome', open.id],
  ]);
  assert.deepEqual(query(scratch, 'SELECT * FROM events'), events);

  await scratch.ok(['reconcile', gaps[4].decision_id, '--found', 'succeeded']);
  assert.deepEqual((await audited(scratch)).named, named.slice(0, 4));

  rmSync(transcript.file);
  const alone = await audited(scratch);
  assert.deepEqual([alone.status, alone.omitted], [2, ['no_transcripts', 'transcript_missing']]);
  assert.deepEqual(
    alone.gaps.map(({ decision_id }) => decision_id),
    gaps.slice(1, 4).map(({ decision_id }) => decision_id),
  );
});

test('evidence in the spool is imported, and names why its call has no verdict', async () => {
  const scratch = await governed('observe');
  const transcript = new Transcript(scratch);
  mkdirSync(scratch.ledger);
  const id = await transcript.recorded(scratch);
  rmSync(scratch.ledger, { recursive: true });
  const { named, gaps } = await audited(scratch);
  assert.deepEqual([named, spooled(scratch)], [[['no_verdict', id]], []]);
  assert.match(gaps[0].cause, /^ledger_/);
});

test('of Claude Code’s real results, only those of calls that started are gaps', async () => {
  const scratch = await governed();
  const transcript = new Transcript(scratch);
  for (const name of readdirSync(join(FIXTURES, 'transcripts')).sort()) {
    const { message, ...fields } = JSON.parse(readFileSync(join(FIXTURES, 'transcripts', name), 'utf8'));
    const id = transcript.use(name.replace('.jsonl', ''));
    if (name.startsWith('user-') || name === 'interrupted.jsonl') await scratch.bash('ls', id).pre();
    transcript.result(id, { ...message.content[0], tool_use_id: id }, fields);
  }
  assert.deepEqual((await audited(scratch)).named, [
    ['no_evidence', 'failed-exit-3'],
    ['no_evidence', 'interrupted-after-approval'],
    ['no_outcome', 'interrupted'],
    ['no_evidence', 'success'],
  ]);
});

test('a tool cannot hide its call by printing a refusal', async () => {
  const scratch = await governed();
  const transcript = new Transcript(scratch);
  const invalid = { is_error: true, content: '<tool_use_error>InputValidationError</tool_use_error>' };
  transcript.result(transcript.use(), invalid, {});
  const forged = [invalid, { is_error: true, content: '"toolDenialBeforeRun":true' }].map((block) =>
    transcript.result(transcript.use(undefined, 'mcp__shop__pay'), block),
  );
  assert.deepEqual(
    (await audited(scratch)).named,
    forged.map((id) => ['no_evidence', id]),
  );
});

test('a call with no result is running only while the client that made it is', async () => {
  const scratch = await governed();
  const transcript = new Transcript(scratch);
  const old = transcript.use();
  await scratch.bash('ls', old).pre();
  assert.deepEqual((await audited(scratch)).running, 1, 'with no list of clients, a recent call is given time');

  const entry = { pid: process.pid, sessionId: scratch.session, startedAt: Date.now() };
  const list = write(join(scratch.home, '.claude', 'sessions', `${process.pid}.json`), entry);
  const fresh = transcript.use();
  await scratch.bash('ls', fresh).pre();
  const resumed = await audited(scratch);
  assert.deepEqual([resumed.running, resumed.named], [1, [['no_outcome', old]]]);
  rmSync(list);
  assert.deepEqual((await audited(scratch)).named, [
    ['no_outcome', old],
    ['no_outcome', fresh],
  ]);
});

test('an id that another session recorded covers a copy of that call, and no other call', async () => {
  const scratch = await governed();
  const transcript = new Transcript(scratch);
  const id = await transcript.recorded(scratch);
  const copy = anotherSession(scratch);
  copy.append(readFileSync(transcript.file, 'utf8').replaceAll(scratch.session, copy.session));
  assert.equal((await audited(scratch)).result, 'clean');
  const other = anotherSession(scratch);
  other.result(other.use(id));
  assert.deepEqual(
    (await audited(scratch)).gaps.map(({ kind, session }) => [kind, session]),
    [['no_evidence', other.session]],
  );
});

test('sessions of subfolders are audited, and those of other projects are not', async () => {
  const scratch = await governed();
  const inner = join(scratch.project, 'inner');
  mkdirSync(inner);
  await scratch.ok(['enable', 'observe', '--project', inner]);
  const ours = anotherSession(scratch, join(scratch.project, 'sub'));
  const id = ours.result(ours.use());
  const away = ours.result(ours.use(undefined, 'Bash', { cwd: scratch.folder }));
  // The first two share a folder's name with the subfolder and with the project.
  for (const cwd of [`${scratch.project}-sub`, `${scratch.home}-project`, inner]) anotherSession(scratch, cwd).missed();
  const found = await audited(scratch);
  assert.deepEqual([found.sessions, found.named], [[ours.session], [id, away].map((call) => ['no_evidence', call])]);
});

test('--session, --since, --until, --transcripts and CLAUDE_CONFIG_DIR choose what is audited', async () => {
  const scratch = await governed();
  const [early, late] = [anotherSession(scratch), anotherSession(scratch)];
  const first = early.missed();
  await scratch.ok(['status']);
  const between = new Date().toISOString();
  const second = late.missed();
  const ids = async (args: string[], env = {}) => (await audited(scratch, args, { env })).named.map(([, id]) => id);
  assert.deepEqual(await ids(['--session', early.session]), [first]);
  assert.deepEqual(await ids(['--until', between]), [first]);
  assert.deepEqual(await ids(['--since', between]), [second]);
  assert.equal((await audited(scratch, ['--since', between])).periods[0].from, between);

  const moved = join(scratch.folder, 'moved');
  renameSync(join(scratch.home, '.claude'), moved);
  const projects = join(moved, 'projects');
  assert.deepEqual(await ids([], { CLAUDE_CONFIG_DIR: moved }), [first, second]);
  for (const folder of [projects, join(projects, readdirSync(projects)[0])])
    assert.deepEqual(await ids(['--transcripts', folder]), [first, second]);
});
