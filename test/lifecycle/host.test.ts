import assert from 'node:assert/strict';
import { test } from 'node:test';
import { bash, enforcedHost, needsClaude, PERMITTED, writeFile } from '../support/host.ts';
import { answering, declare } from './support.ts';

test('in Claude Code, hooks add context, reword a question and refuse a session', needsClaude, async () => {
  const host = await enforcedHost({ Write: 'ask' });
  const rules = answering('rules', 'session_start', { context: 'House rule: tabs.' });
  const wording = answering('wording', 'waiting_for_input', { question: 'Has the owner agreed?' });
  declare(host, [rules, wording], { instance: { name: 'laptop' } });
  const first = await host.drive([bash('echo "on $LOOPGRID_INSTANCE"'), writeFile(host.path('asked'))]);
  assert.ok(first.requests.some((request) => request.includes('House rule: tabs.')));
  assert.equal(first.results[0].text.trim(), 'on laptop');
  assert.match(first.results[1].text, /Has the owner agreed\?/);

  declare(host, [answering('roster', 'session_start', { proceed: false, reason: 'Off duty.' })]);
  const refused = await host.drive([bash('touch made')]);
  declare(host, [rules]);
  const resumed = await host.drive([bash('touch made')], { flags: [...PERMITTED, '--resume', refused.sessionId] });
  for (const { results } of [refused, resumed]) assert.match(results.at(-1).text, /session was refused.*Off duty/);
  assert.equal(host.has('made'), false);
});
