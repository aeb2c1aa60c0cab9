import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { before, describe, test } from 'node:test';
import type { Session } from '../support/claude.ts';
import { bash, enforcedHost, type Host, needsClaude, writeFile } from '../support/host.ts';

const MARKER = '.loopgrid/claude-code.enabled';

describe('an enforced session in Claude Code', needsClaude, () => {
  let host: Host;
  let session: Session;
  let calls: Awaited<ReturnType<Host['log']>>;

  before(async () => {
    host = await enforcedHost();
    session = await host.drive([
      bash('touch allowed'),
      { name: 'Read', input: { file_path: host.path('allowed') } },
      writeFile(host.path(MARKER)),
      bash('ls no-such-file'),
      bash('true', { run_in_background: true }),
      {
        name: 'Agent',
        input: { description: 'Work', prompt: 'Work.', subagent_type: 'general-purpose', run_in_background: false },
        turns: [writeFile(host.path('delegated')), writeFile(host.path(MARKER))],
      },
    ]);
    calls = await host.log();
  });

  const outcome = (index: number) => [calls[index].tool, calls[index].verdict, calls[index].state];

  test('the first request tells the model which mode and policy hold', () => {
    const first = session.requests.find((request) => JSON.parse(request).tools?.length);
    assert.match(
      first?.match(/LoopGrid: [^\\]*/)?.[0] ?? '',
      /^LoopGrid: enforce mode, policy default \(version \S+\)/,
    );
  });

  test('an allowed call runs and is recorded', () => {
    assert.ok(host.has('allowed'));
    assert.deepEqual(outcome(0), ['Bash', 'auto_allowed', 'succeeded']);
    assert.deepEqual(outcome(1), ['Read', 'auto_allowed', 'succeeded']);
  });

  test('a blocked call leaves no side effect, and the model is given its decision id', () => {
    assert.equal(readFileSync(host.path(MARKER), 'utf8'), '');
    assert.deepEqual(outcome(2), ['Write', 'blocked', 'denied']);
    assert.ok(session.results[2].isError);
    assert.ok(session.results[2].text.includes(`blocked (${calls[2].decision_id})`), session.results[2].text);
  });

  test('a failing call is recorded as failed', () => {
    assert.deepEqual(outcome(3), ['Bash', 'auto_allowed', 'failed']);
  });

  test('a background call is recorded as launched', () => {
    assert.deepEqual(outcome(4), ['Bash', 'auto_allowed', 'launched']);
  });

  test('a subagent’s calls are judged and recorded', () => {
    assert.ok(host.has('delegated'));
    assert.deepEqual(outcome(5), ['Write', 'auto_allowed', 'succeeded']);
    assert.deepEqual(outcome(6), ['Write', 'blocked', 'denied']);
  });

  test('the ledger holds those calls alone, and verifies', async () => {
    assert.equal(calls.length, 7);
    assert.equal(JSON.parse(await host.ok(['verify', '--json'])).valid, true);
  });
});
