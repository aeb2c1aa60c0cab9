import assert from 'node:assert/strict';
import { test } from 'node:test';
import { bash, Host, needsClaude, writeFile } from '../support/host.ts';
import { frontedTeam, outcomes } from './support.ts';

test('the real Claude Code reaches a team Core through the plugin options alone', needsClaude, async (t) => {
  const core = await frontedTeam(t);
  await core.applyPolicy('id: default\nrules: [{ id: writes, tools: [Write], verdict: block }]');
  const host = new Host();
  await host.claude('plugin', 'marketplace', 'add', host.root);
  const options = [`core_url=${core.url}`, `service_key=${core.key}`].flatMap((option) => ['--config', option]);
  await host.claude('plugin', 'install', 'loopgrid@loopgrid', ...options);
  await host.ok(['enable', 'enforce']);

  const status = { name: 'mcp__plugin_loopgrid_loopgrid__get_status', input: {} };
  const { results, requests } = await host.drive([bash('echo hi'), writeFile(host.path('denied')), status]);
  assert.equal(host.has('denied'), false);
  assert.deepEqual(JSON.parse(results[2].text).problems, []);
  assert.equal(requests.join().includes(core.key), false);
  assert.deepEqual(outcomes(await core.calls()), ['auto_allowed succeeded', 'blocked denied']);
  const seen = JSON.parse(await host.ok(['status', '--json']));
  assert.deepEqual([seen.core, seen.hooks_core], ['embedded', `${core.url}/default`]);
  assert.equal((await host.log()).length, 2);
});
