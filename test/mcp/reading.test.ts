import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openSqlite } from '../support/ledger.ts';
import { connect } from '../support/mcp.ts';
import { governed, Scratch, write } from '../support/scratch.ts';

const DECISION = { decision_type: 'refund', proposed_action: {} };

test('verify_evidence says whose check it is, and a tampered ledger is not valid', async (t) => {
  const scratch = new Scratch();
  const { ok } = await connect(t, scratch);
  const { decision_id } = await ok('record_decision', DECISION);
  const scopes = [
    [{ decision_id }, 'decision', decision_id],
    [{}, 'ledger', null],
  ] as const;
  for (const [args, scope, id] of scopes) {
    const { verification, note, ...rest } = await ok('verify_evidence', args);
    assert.deepEqual([verification.valid, verification.scope, verification.checked_events], [true, scope, 1]);
    assert.deepEqual(rest, { decision_id: id, offline_verifier_used: false });
    assert.match(note, /Core’s own check.*not an independent one/);
  }
  openSqlite(scratch.ledger).exec(`UPDATE events SET body = replace(body, 'refund', 'rebate')`).close();
  for (const [args] of scopes) {
    const { verification } = await ok('verify_evidence', args);
    assert.deepEqual([verification.valid, verification.failures[0].decision_id], [false, decision_id]);
  }
});

test('a corrupt ledger is not valid, and other tools name the cause', async (t) => {
  const scratch = new Scratch();
  write(scratch.ledger, 'not a database'.repeat(100));
  const { ok, fails } = await connect(t, scratch);
  const { verification } = await ok('verify_evidence');
  assert.equal(verification.valid, false);
  assert.match(verification.error, /corrupt/);
  await fails('ledger_corrupt', 'record_decision', DECISION);
  await fails('ledger_corrupt', 'list_decisions', { project: 'all' });
});

test('list_decisions filters, and gives each row its source', async (t) => {
  const scratch = await governed('enforce', 'rules: [{ id: offline, tools: [WebFetch], verdict: block }]');
  const { ok } = await connect(t, scratch);
  const call = scratch.bash('ls');
  await call.pre();
  await call.post();
  await scratch.call('WebFetch', { url: 'https://example.invalid' }).pre();
  await ok('record_decision', { ...DECISION, proposed_action: { tool: 'Bash' } });
  const [, { seen_at }] = await scratch.log();
  for (const [filter, expected] of [
    [{}, ['model Bash', 'hook WebFetch', 'hook Bash']],
    [{ source: 'hook' }, ['hook WebFetch', 'hook Bash']],
    [{ source: 'operator', project: 'all' }, ['operator null']],
    [{ tool: 'ba*' }, ['model Bash', 'hook Bash']],
    [{ effect: 'web.*' }, ['hook WebFetch']],
    [{ verdict: 'blocked' }, ['hook WebFetch']],
    [{ state: 'succeeded' }, ['hook Bash']],
    [{ since: seen_at }, ['model Bash', 'hook WebFetch']],
    [{ until: seen_at }, ['hook Bash']],
    [{ until: '2001-01-01' }, []],
  ] as const) {
    const { decisions } = await ok('list_decisions', filter);
    assert.deepEqual(
      decisions.map(({ source, tool }: Record<string, string>) => `${source} ${tool}`),
      expected,
      JSON.stringify(filter),
    );
  }
});

test('paging gives each decision once while more are added, in pages that stay inline', async (t) => {
  const { ok, client } = await connect(t, new Scratch());
  const widest = { decision_type: '"'.repeat(120), proposed_action: { tool: '\\'.repeat(120) } };
  const recorded: string[] = [];
  while (recorded.length < 60) recorded.unshift((await ok('record_decision', widest)).decision_id);
  const full = await client.callTool({ name: 'list_decisions', arguments: { limit: 100 } });
  assert.ok(JSON.stringify(full.structuredContent).length < 19_000);
  for (const limit of [7, 100]) {
    const expected = [...recorded];
    const listed: string[] = [];
    let cursor = null;
    do {
      const page = await ok('list_decisions', { limit, cursor });
      assert.ok(page.decisions.length > 0 && page.decisions.length <= limit);
      for (const { decision_id } of page.decisions) listed.push(decision_id);
      cursor = page.next_cursor;
      recorded.unshift((await ok('record_decision', DECISION)).decision_id);
    } while (cursor);
    assert.deepEqual(listed, expected);
  }
});
