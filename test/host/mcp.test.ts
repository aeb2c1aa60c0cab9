import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { test } from 'node:test';
import { bash, enforcedHost, Host, needsClaude } from '../support/host.ts';

const tool = (name: string, input = {}) => ({ name: `mcp__plugin_loopgrid_loopgrid__${name}`, input });

test('the model finds its call through MCP, and verify_evidence answers valid', needsClaude, async () => {
  const host = await enforcedHost();
  const { results } = await host.drive([
    bash('touch made'),
    tool('list_decisions'),
    ([, listed]) => tool('verify_evidence', { decision_id: JSON.parse(listed.text).decisions[0].decision_id }),
    tool('get_status'),
  ]);
  const [listed, verified, status] = results.slice(1).map(({ text }) => JSON.parse(text));
  const calls = await host.log();
  assert.equal(calls.length, 1, 'the plugin’s own tools are not recorded');
  assert.equal(listed.decisions[0].decision_id, calls[0].decision_id);
  assert.equal(verified.verification.valid, true);
  assert.equal(status.mode, 'enforce');
});

test('the MCP server answers in a project that is not enabled, and makes no ledger', needsClaude, async () => {
  const host = new Host();
  await host.ok(['install']);
  const { results } = await host.drive([bash('true'), tool('get_status')]);
  assert.equal(JSON.parse(results[1].text).mode, 'off');
  assert.equal(existsSync(host.ledger), false);
});
