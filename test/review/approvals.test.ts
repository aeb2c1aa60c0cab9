import assert from 'node:assert/strict';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { linesOf, unpack } from '../bundles/support.ts';
import { write } from '../support/scratch.ts';
import { CORES, idIn, POLICY, world } from './support.ts';

const withRule = (rule) => ({ ...POLICY, rules: [{ id: 'deploy', effects: ['deploy'], ...rule }] });

for (const kind of CORES) {
  describe(`with the ${kind} Core`, () => {
    test('a retry joins the review, runs once after approval, and its export says who approved', async (t) => {
      const { dev, held, attempt, ruled, review, queue } = await world(t, kind);
      const id = await held({ command: 'deploy prod', description: 'Deploy' });
      assert.equal(await held('deploy prod'), id);
      assert.deepEqual(await queue(), [id]);
      assert.match((await review(['approve', (await dev.log())[1].decision_id, '--yes'])).stderr, /is a retry of/);
      assert.match((await review(['approve', id])).stderr, /no terminal to confirm on/);
      await ruled('approve', id, '--reason', 'Release 4');
      assert.match((await review(['reject', id, '--yes'])).stderr, /already reviewed/);

      const retry = await attempt({ command: 'deploy prod', description: 'Deploy, as approved' });
      assert.equal(retry.text, '');
      await retry.post();
      assert.notEqual(await held('deploy prod'), id);
      assert.equal((await dev.cli(['review', 'wait', id])).status, 1);
      assert.equal((await queue()).length, 1);
      const [first, , ran] = await dev.log();
      assert.deepEqual([first.state, first.review.status, ran.state], ['denied', 'used', 'succeeded']);

      const out = join(dev.folder, 'ran.zip');
      await dev.ok(['export', ran.decision_id, '--out', out]);
      const entries = unpack(readFileSync(out));
      const events = linesOf(entries['events.jsonl']);
      const { approval } = events.find(({ event_type }) => event_type === 'policy_evaluated').payload;
      const { payload } = events.find(({ event_type }) => event_type === 'human_approved');
      assert.deepEqual([approval.decision_id, approval.policy_version, payload.reason], [id, '1', 'Release 4']);
      assert.equal(payload.reviewer_kind, kind === 'team' ? 'key_owner' : 'os_user');
      const report = entries['report.html'].replace(/<[^>]+>/g, ' ').replace(/\s+/g, ' ');
      assert.ok(
        report.includes(`Approved by ${payload.reviewer}`) && report.includes('Approved under test, version 1'),
      );
      assert.match(report, kind === 'team' ? /Asked by dana Approved by rae/ : /Asked by \S+.* Approved by/);
      await dev.ok(['verify']);
    });

    test('of 16 retries that race for one approval, one passes', async (t) => {
      const { approved, attempt, queue } = await world(t, kind);
      await approved('deploy prod');
      const racers = await Promise.all(Array.from({ length: 16 }, () => attempt('deploy prod')));
      assert.equal(racers.filter(({ answer }) => answer === 'pass').length, 1);
      const losers = racers.filter(({ answer }) => answer === 'deny').map(({ text }) => idIn(text));
      assert.deepEqual(losers, Array(15).fill((await queue())[0]));
    });

    test('an approval does not cover another input, folder, commit or script', async (t) => {
      const { dev, approved, held, attempt } = await world(t, kind);
      const head = (commit) => write(join(dev.project, '.git', 'refs', 'heads', 'main'), commit.repeat(40));
      const script = (text) => write(join(dev.project, 'ship.sh'), text);
      write(join(dev.project, '.git', 'HEAD'), 'ref: refs/heads/main\n');
      mkdirSync(join(dev.project, 'sub'));
      head('a');
      script('deploy staging');
      const command = `sh '${dev.project}/ship.sh'`;
      await approved(command);
      await held(`${command} now`);
      await held({ command, run_in_background: true });
      await held(command, { cwd: join(dev.project, 'sub') });
      head('b');
      await held(command);
      head('a');
      script('deploy prod');
      await held(command);
      script('deploy staging');
      assert.equal((await attempt(command)).answer, 'pass');
    });

    test('an expired approval is held again, and a lapsed rejection is still told', async (t) => {
      const { dev, approved, held, ruled, attempt } = await world(t, kind, {
        policy: { ...POLICY, approval_minutes: 0.005 },
      });
      await ruled('reject', await held('deploy other'), '--reason', 'Not today');
      const id = await approved('deploy prod');
      await sleep(400);
      assert.match((await dev.cli(['review', 'wait', id])).stdout, /but expired/);
      assert.notEqual(await held('deploy prod'), id);
      assert.match((await attempt('deploy other')).text, /held for a person.*rejected before.*Not today/);
    });

    test('an approval lifts no block, not even a newer policy’s', async (t) => {
      const { approved, apply, attempt, review } = await world(t, kind);
      await approved('deploy prod');
      await apply(withRule({ verdict: 'block' }));
      const { answer, text } = await attempt('deploy prod');
      assert.equal(answer, 'deny');
      assert.match(text, /blocked/);
      assert.match((await review(['approve', idIn(text), '--yes'])).stderr, /no approval lifts a block/);
    });

    test('a rejection reaches the model with its reason, and wait tells each end', async (t) => {
      const { dev, held, ruled, attempt, queue } = await world(t, kind);
      const refund = [{ amount: 'ten' }, { tool: 'mcp__pay__refund' }];
      const [id, manual] = [await held('deploy prod'), await held(...refund)];
      assert.equal((await dev.cli(['review', 'wait', id, '--timeout', '0'])).status, 1);
      const waits = [id, manual].map((each) => dev.cli(['review', 'wait', each, '--timeout', '60']));
      await ruled('reject', id, '--reason', 'Use staging');
      await ruled('approve', manual);
      assert.deepEqual(
        (await Promise.all(waits)).map(({ status }) => status),
        [2, 0],
      );
      const { answer, text } = await attempt('deploy prod');
      assert.equal(answer, 'deny');
      assert.match(text, new RegExp(`rejected \\(${id}\\).*Use staging.*Do not retry`));
      assert.equal((await attempt(...refund)).answer, 'pass');
      assert.deepEqual(await queue(), []);
    });

    test('an ask can be reviewed until a person answers it', async (t) => {
      const { dev, attempt, ruled, queue, transcribe } = await world(t, kind);
      await (await attempt('risky ran')).post();
      await attempt('risky joined');
      await (await attempt('risky joined')).post();
      const [refused, unanswered] = [await attempt('risky refused'), await attempt('risky unanswered')];
      for (const [{ id }, more] of [
        [refused, { toolDenialByPerson: true }],
        [unanswered, {}],
      ])
        transcribe(
          'user',
          { type: 'tool_result', tool_use_id: id, is_error: true },
          { toolDenialBeforeRun: true, ...more },
        );
      await dev.ok(['reconcile']);
      assert.deepEqual(await queue(), [idIn(unanswered.text)]);

      await ruled('approve', idIn(unanswered.text));
      assert.equal((await attempt('risky unanswered')).answer, 'pass');
      const again = await attempt('risky unanswered');
      assert.equal(again.answer, 'ask');
      await ruled('reject', idIn(again.text));
      assert.equal((await attempt('risky unanswered')).answer, 'deny');
      assert.equal((await dev.log('--state', 'denied')).length, 1);
    });

    test('require_input refuses an approval unseen, and the reviewer sees all of the call', async (t) => {
      const { dev, server, apply, held, review, ruled, attempt } = await world(t, kind);
      const command = `deploy ${'x'.repeat(5000)} \u202e\u001b[2K\u200b end`;
      const unseen = async (text) => idIn((await dev.bash(text).pre()).stderr);
      await ruled('approve', await unseen('deploy early'));
      await apply(withRule({ verdict: 'review', require_input: true }));
      await held('deploy early');
      const refused = await review(['approve', await unseen('deploy blind'), '--yes']);
      assert.match(refused.stderr, /CANNOT BE SHOWN.*only someone who saw/s);

      const id = await held(command);
      if (server) await dev.ok(['review', 'share', id, '--yes']);
      const { stderr, stdout } = await ruled('approve', id, '--json');
      assert.ok(stderr.includes(`${'x'.repeat(5000)} \\u{202e}\\u001b[2K\\u{200b} end`));
      assert.equal(JSON.parse(stdout).review.saw_input, true);
      assert.equal((await attempt(command)).answer, 'pass');
    });
  });
}
