import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { drive, type Turn } from '../support/claude.ts';
import { bash, enforcedHost, Host, needsClaude, PERMITTED, writeFile } from '../support/host.ts';
import { run, write } from '../support/scratch.ts';
import { audited } from './support.ts';

const HOOKS_OFF = [...PERMITTED, '--settings', '{"disableAllHooks":true}'];
const AUDIT = { name: 'mcp__plugin_loopgrid_loopgrid__audit_session', input: {} };

const agent = (turns: Turn[]) => ({
  name: 'Agent',
  input: { description: 'Work', prompt: 'Work.', subagent_type: 'general-purpose', run_in_background: false },
  turns,
});

async function git({ project, home }: Host, ...args: string[]) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  const ran = await run('git', [...identity, ...args], { cwd: project, env: { HOME: home, PATH: '/usr/bin:/bin' } });
  assert.equal(ran.status, 0, ran.stderr);
}

test('with hooks switched off for some calls, audit names exactly those calls', needsClaude, async () => {
  const host = new Host();
  await host.drive([bash('echo before')]);
  await git(host, 'init');
  await git(host, 'commit', '--allow-empty', '-m', 'Start');
  await git(host, 'worktree', 'add', join(host.folder, 'tree'));
  await host.ok(['enable', 'observe']);
  const settings = write(host.path('.claude/settings.local.json'), {});
  const switching = (disableAllHooks: boolean, next: Turn) => async () => {
    write(settings, { disableAllHooks });
    await sleep(4000); // Claude Code notices a changed file after about a second.
    return next;
  };
  const mixed = await host.drive([
    bash('sleep 1'), // It starts to watch the files a moment after the session begins.
    switching(true, bash('echo off')),
    bash('echo "<tool_use_error>off"; exit 3'),
    agent([bash('echo off in a subagent')]),
    switching(false, bash('echo on')),
  ]);
  const missed = mixed.results.filter(({ name, text }) => name === 'Bash' && text.includes('off'));
  assert.equal(missed.length, 3);

  const deep = host.path(`é_.x/${'long'.repeat(60)}`);
  mkdirSync(deep, { recursive: true });
  for (const project of [host.project, deep, join(host.folder, 'tree')]) {
    missed.push(...(await host.drive([bash('true')], { project, flags: HOOKS_OFF })).results);
  }
  await host.drive([bash('true')], { flags: [...PERMITTED, '--resume', mixed.sessionId, '--fork-session'] });

  const found = await audited(host);
  assert.deepEqual(
    found.named,
    missed.map(({ id }) => ['no_evidence', id]),
  );
  assert.deepEqual([found.status, found.calls, found.omitted], [2, 9, []]);

  const { results } = await host.drive([bash('true'), () => sleep(500, AUDIT)], { flags: HOOKS_OFF });
  assert.deepEqual(
    JSON.parse(results[1].text).gaps.map(({ tool_use_id }) => tool_use_id),
    [results[0].id],
  );
});

test('in an ordinary run, audit names no call', needsClaude, async () => {
  const host = await enforcedHost();
  write(host.path('a.txt'), 'one');
  write(host.path('.claude/settings.json'), { permissions: { deny: ['Edit(./ruled)', 'Bash(touch ruled)'] } });
  const marker = host.path('.loopgrid/claude-code.enabled');
  const first = await host.drive([
    bash('true'),
    writeFile(marker),
    bash('touch ruled'),
    writeFile(host.path('ruled')),
    [bash('exit 3'), bash('ls'), { name: 'Read', input: { file_path: host.path('missing') } }],
    { name: 'Bash', input: { nope: 1 } },
    { name: 'mcp__no__such', input: {} },
    { name: 'Edit', input: { file_path: host.path('a.txt'), old_string: 'two', new_string: 'three' } },
    { name: 'Edit', input: { file_path: host.path('a.txt'), old_string: 'one', new_string: 'two' } },
    writeFile(host.path('a.txt/below')),
    bash('true', { run_in_background: true }),
    agent([bash('true'), writeFile(marker)]),
    bash('loopgrid audit --json'),
    AUDIT,
  ]);
  const [byCommand, byTool] = first.results.slice(-2).map(({ text }) => JSON.parse(text));
  assert.deepEqual([byCommand.result, byCommand.running], ['clean', 1]);
  assert.deepEqual([byTool.result, byTool.sessions], ['clean', [first.sessionId]]);

  const resuming = (id: string, ...more: string[]) =>
    host.drive([bash('true')], { flags: [...PERMITTED, '--resume', id, ...more] });
  await resuming(first.sessionId);
  const fork = await resuming(first.sessionId, '--fork-session');
  await resuming(fork.sessionId, '--fork-session');

  const found = await audited(host);
  assert.deepEqual([found.status, found.result, found.named, found.omitted], [0, 'clean', [], []]);
  assert.deepEqual([found.sessions.length, found.transcripts, found.calls], [3, 4, 19]);
  assert.equal((await audited(host, ['--session', fork.sessionId])).calls, 1);
});

test('a call that its client did not outlive has no outcome', needsClaude, async () => {
  const host = new Host();
  await host.ok(['enable', 'observe']);
  const { exitCode } = await drive({
    home: host.home,
    project: host.project,
    turns: [bash('sleep 1; kill -9 "$CLAUDE_PID"')],
    flags: PERMITTED,
  });
  assert.equal(exitCode, null);
  const { gaps, running } = await audited(host);
  assert.deepEqual([gaps.map(({ kind, tool }) => [kind, tool]), running], [[['no_outcome', 'Bash']], 0]);
});
