import assert from 'node:assert/strict';
import { before, describe, test } from 'node:test';
import { bash, enforcedHost, type Host, needsClaude, writeFile } from '../support/host.ts';

describe('a review rule', needsClaude, () => {
  let host: Host;
  before(async () => {
    host = await enforcedHost({ Write: 'review' });
  });

  for (const mode of ['default', 'acceptEdits', 'plan', 'auto', 'dontAsk', 'bypassPermissions']) {
    test(`prevents the call in permission mode ${mode}`, async () => {
      const { results } = await host.drive([writeFile(host.path(mode))], {
        flags: ['--permission-mode', mode, '--allowedTools', 'Write'],
        env: { IS_SANDBOX: '1' }, // Claude Code otherwise refuses bypassPermissions to root.
      });
      const { decision_id, verdict, state } = (await host.log()).at(-1);
      assert.equal(host.has(mode), false);
      assert.ok(results[0].text.includes(`held for a person (${decision_id})`), results[0].text);
      assert.deepEqual([verdict, state], ['human_approval_required', 'denied']);
    });
  }
});

test('an allowed verdict does not skip Claude Code’s own permissions, and ends as not_run', needsClaude, async () => {
  const host = await enforcedHost();
  await host.drive([bash('touch unapproved'), bash('mkdir forbidden')], {
    flags: ['--permission-mode', 'default', '--disallowedTools', 'Bash(mkdir:*)'],
  });
  await host.drive([bash('touch unasked')], { flags: ['--permission-mode', 'dontAsk'] });
  assert.deepEqual(
    ['unapproved', 'forbidden', 'unasked'].filter((name) => host.has(name)),
    [],
  );
  assert.deepEqual(await host.outcomes(), Array(3).fill('Bash auto_allowed not_run'));
});

test('an ask that nobody answers does not run, and ends as not_run', needsClaude, async () => {
  const host = await enforcedHost({ Write: 'ask' });
  await host.drive([writeFile(host.path('asked'))]);
  assert.equal(host.has('asked'), false);
  assert.deepEqual(await host.outcomes(), ['Write confirmation_required not_run']);
});
