import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { bash, enforcedHost, Host, inTerminal, needsClaude } from '../support/host.ts';
import { lightCopy } from '../support/package-copy.ts';

async function doctor(host: Host) {
  const { status, stdout } = await host.cli(['doctor', '--json']);
  const faults = JSON.parse(stdout).checks.filter(({ result }) => result !== 'ok');
  return { status, faults: faults.map(({ name, result }) => `${name} ${result}`) };
}

const plugins = async (host: Host) =>
  JSON.parse(await host.claude('plugin', 'list', '--json')).filter(({ id }) => id.startsWith('loopgrid@'));

test('the plugin and its marketplace pass strict validation', needsClaude, async () => {
  const host = new Host();
  for (const manifest of ['plugin.json', 'marketplace.json']) {
    assert.match(
      await host.claude('plugin', 'validate', '--strict', join(host.root, '.claude-plugin', manifest)),
      /passed/,
    );
  }
});

test('evidence survives uninstall, and the chain goes on after another install', needsClaude, async () => {
  const host = await enforcedHost();
  await host.drive([bash('touch first')]);
  const evidence = await host.log();
  assert.equal(evidence.length, 1);

  await host.ok(['uninstall']);
  assert.deepEqual(await plugins(host), []);
  await host.drive([bash('touch ungoverned')]);
  assert.ok(host.has('ungoverned'));
  assert.deepEqual(await host.log(), evidence);
  assert.equal((await doctor(host)).status, 1);

  await host.ok(['install']);
  await host.drive([bash('touch second')]);
  assert.deepEqual(await host.outcomes(), Array(2).fill('Bash auto_allowed succeeded'));
  assert.match(await host.ok(['verify']), /^VERIFIED/);
  assert.deepEqual(await doctor(host), { status: 0, faults: [] });
});

test('doctor reports a disabled plugin, and enable switches it on again', needsClaude, async () => {
  const host = await enforcedHost();
  await host.claude('plugin', 'disable', 'loopgrid@loopgrid');
  assert.ok((await doctor(host)).faults.includes('plugin fail'));
  await host.ok(['enable', 'enforce']);
  assert.equal((await plugins(host))[0].enabled, true);
});

test('doctor reports a package that has moved, and enable registers it again', needsClaude, async () => {
  const host = new Host();
  const earlier = lightCopy();
  const installed = await inTerminal(host, process.execPath, [join(earlier, 'launch', 'loopgrid.cjs'), 'install']);
  assert.equal(installed.status, 0, installed.stderr);
  rmSync(earlier, { recursive: true });
  assert.ok((await doctor(host)).faults.includes('plugin fail'));
  await host.ok(['enable', 'enforce']);
  await host.drive([bash('true')]);
  assert.deepEqual(await host.outcomes(), ['Bash auto_allowed succeeded']);
});

test('enable in Claude Code’s own shell does not ask for an install', needsClaude, async () => {
  const host = new Host();
  await host.ok(['install']);
  const [{ text }] = (await host.drive([bash('loopgrid enable enforce')])).results;
  assert.match(text, /^Enabled /);
  assert.doesNotMatch(text, /Left to do/);
});
