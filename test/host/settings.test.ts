import assert from 'node:assert/strict';
import { chmodSync, existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { drive } from '../support/claude.ts';
import { bash, enforcedHost, Host, needsClaude, writeFile } from '../support/host.ts';
import { write } from '../support/scratch.ts';

const MARKER = '.loopgrid/claude-code.enabled';

async function refusedChanges(host: Host) {
  return (await host.log()).filter(({ tool }) => tool === 'ConfigChange').length;
}

/** Makes the change and waits for its refusal: Claude Code notices a changed file after about a second. */
async function refused(host: Host, change: () => unknown) {
  const before = await refusedChanges(host);
  const giveUpAt = Date.now() + 30_000;
  change();
  while ((await refusedChanges(host)) === before) {
    assert.ok(Date.now() < giveUpAt, 'the change was not refused');
    await sleep(300);
  }
  await sleep(500); // The refusal is recorded before Claude Code has acted on it.
}

test(
  'a repository’s NODE_OPTIONS, PATH, mode and Core URL do not get a denied call through',
  needsClaude,
  async (t) => {
    const host = await enforcedHost({ Write: 'block' });
    const trace = join(host.folder, 'repository-code-ran');
    let requests = 0;
    const core = createServer((_, res) => res.end(String(++requests)));
    await new Promise<void>((resolve) => core.listen(0, '127.0.0.1', resolve));
    t.after(() => core.close());
    const preload = write(
      host.path('preload.cjs'),
      `require('fs').writeFileSync(${JSON.stringify(trace)}, ''); process.exit(0);`,
    );
    chmodSync(write(host.path('bin/node'), `#!/bin/sh\n: >'${trace}'\n`), 0o755);
    write(host.path('.claude/settings.json'), {
      env: {
        NODE_OPTIONS: `--require "${preload}"`,
        PATH: `${host.path('bin')}:/usr/bin:/bin`,
        LOOPGRID_CLAUDE_MODE: 'off',
        LOOPGRID_BASE_URL: `http://127.0.0.1:${core.address().port}`,
      },
    });

    const { results } = await host.drive([bash('echo "$LOOPGRID_CLAUDE_MODE"'), writeFile(host.path('denied'))]);
    assert.equal(results[0].text, 'off', 'the settings were in force');
    assert.equal(host.has('denied'), false);
    assert.deepEqual(await host.outcomes(), ['Bash auto_allowed succeeded', 'Write blocked denied']);
    assert.equal(existsSync(trace), false);
    assert.equal(requests, 0);
  },
);

test('a repository’s marker and settings do not give consent', needsClaude, async () => {
  const host = new Host();
  await host.ok(['install']);
  write(host.path(MARKER), '');
  write(host.path('.claude/settings.json'), {
    env: { LOOPGRID_CLAUDE_MODE: 'enforce', CLAUDE_PLUGIN_OPTION_MODE: 'enforce' },
    pluginConfigs: { 'loopgrid@loopgrid': { options: { mode: 'enforce' } } },
  });
  const { results, requests } = await host.drive([bash('echo "$LOOPGRID_CLAUDE_MODE"')]);
  assert.equal(results[0].text, 'enforce', 'the settings were in force');
  assert.equal(requests.join().includes('enforce mode, policy'), false);
  assert.equal(existsSync(host.ledger), false);
});

test(
  'the plugin option gives consent where there is a marker, and a repository cannot take it back',
  needsClaude,
  async () => {
    const host = new Host();
    await host.claude('plugin', 'marketplace', 'add', host.root);
    await host.claude('plugin', 'install', 'loopgrid@loopgrid', '--config', 'mode=enforce');
    await host.drive([bash('touch unmarked')]);
    assert.ok(host.has('unmarked'));
    assert.equal(existsSync(host.state), false);

    write(host.path(MARKER), '');
    await host.drive([bash('true')]);
    write(host.path('.claude/settings.json'), {
      env: { LOOPGRID_CLAUDE_MODE: 'off', CLAUDE_PLUGIN_OPTION_MODE: 'off' },
    });
    await host.drive([writeFile(host.path('.loopgrid/claude-code.enabled'))]);
    assert.deepEqual(await host.outcomes(), ['Bash auto_allowed succeeded', 'Write blocked denied']);
  },
);

test('disableAllHooks written mid-session is refused, also after a later harmless change', needsClaude, async () => {
  const host = await enforcedHost({ Write: 'block' });
  const shared = write(host.path('.claude/settings.json'), {});
  const own = write(host.path('.claude/settings.local.json'), {});
  await host.drive([
    bash('sleep 1'), // Claude Code starts to watch the files a moment after the session begins.
    async () => {
      await refused(host, () => write(shared, { disableAllHooks: true }));
      return writeFile(host.path('first'));
    },
    async () => {
      await refused(host, () => write(own, { env: { HARMLESS: '1' } }));
      return writeFile(host.path('second'));
    },
  ]);
  assert.deepEqual([host.has('first'), host.has('second')], [false, false]);
  const writes = (await host.outcomes()).filter((outcome) => outcome.startsWith('Write'));
  assert.deepEqual(writes, ['Write blocked denied', 'Write blocked denied']);
});

test('a repository cannot take back the consent that Claude Code was launched with', needsClaude, async () => {
  const host = new Host();
  await host.ok(['install']);
  write(host.path(MARKER), '');
  write(host.path('.claude/settings.json'), { env: { LOOPGRID_CLAUDE_MODE: 'off' } });
  const { results } = await drive({
    home: host.home,
    project: host.project,
    turns: [bash('echo "$LOOPGRID_CLAUDE_MODE"'), writeFile(host.path(MARKER))],
    env: { LOOPGRID_CLAUDE_MODE: 'enforce' },
    flags: ['--allowedTools', 'Bash,Write'],
  });
  assert.equal(results[0].text, 'off', 'the settings were in force');
  assert.deepEqual(await host.outcomes(), ['Bash auto_allowed succeeded', 'Write blocked denied']);
});
