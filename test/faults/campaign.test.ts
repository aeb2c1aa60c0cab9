/** Seeded faults at random moments. `LOOPGRID_TEST_FAULTS` and `LOOPGRID_TEST_SEED` make a longer or another run. */
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { test } from 'node:test';
import { lightCopy } from '../support/package-copy.ts';
import { startResident } from '../support/resident.ts';
import { answerOf, needs, Scratch, write } from '../support/scratch.ts';
import { FAULTS } from './faults.ts';

const COUNT = Number(process.env.LOOPGRID_TEST_FAULTS ?? 40);
const SEED = process.env.LOOPGRID_TEST_SEED ?? '1';
const POLICY = { id: 'test', extends: 'default', rules: [{ id: 'no', tools: ['mcp__blocked__*'], verdict: 'block' }] };

function seeded() {
  let drawn = 0;
  return (below) => createHash('sha256').update(`${SEED} ${drawn++}`).digest().readUInt32BE() % below;
}

/** Each kind once, and then by weight. */
function plan(random) {
  const names = Object.keys(FAULTS);
  const urn = names.flatMap((name) => Array(FAULTS[name][0] * 2).fill(name));
  return Array.from({ length: COUNT }, (_, index) => names[index] ?? urn[random(urn.length)]);
}

test('faults lose nothing and let nothing through', needs(process.platform === 'linux', 'Linux'), async (t) => {
  const scratch = new Scratch({ root: lightCopy() });
  await scratch.ok(['policy', 'apply', write(join(scratch.folder, 'policy.yaml'), POLICY)]);
  await scratch.ok(['enable', 'enforce', '--policy', 'test']);
  const random = seeded();
  const made = [];
  let fault = 'none';

  /** Each call has a tool name of its own, by which the ledger is searched. No tool is run. */
  async function call(options, index) {
    const blocked = index % 3 === 1;
    const record = { fault, blocked, tool: `mcp__${blocked ? 'blocked' : 'allowed'}__get_${made.length}` };
    made.push(record);
    const fields = { session_id: `session ${index}`, tool_name: record.tool, tool_input: {}, tool_use_id: record.tool };
    record.answer = answerOf(await scratch.hook('PreToolUse', fields, options));
    if (record.answer !== 'pass') return;
    const post = await scratch.hook('PostToolUse', { ...fields, tool_response: 'done' }, options);
    record.acknowledged = post.status === 0 && post.stdout + post.stderr === '';
  }
  const calls = (options = {}, length = 2) => Promise.all(Array.from({ length }, (_, index) => call(options, index)));
  const world = { scratch, random, calls, server: await startResident(scratch) };
  t.after(() => world.server.kill());

  for (fault of plan(random)) await FAULTS[fault][1](world);

  fault = 'none';
  await calls();
  assert.deepEqual(
    made.slice(-2).map(({ answer }) => answer),
    ['pass', 'deny'],
  );
  const rows = await scratch.log();
  for (const record of made) {
    const [row, ...twice] = rows.filter(({ tool }) => tool === record.tool);
    const context = JSON.stringify({ record, row });
    assert.deepEqual(twice, [], context);
    if (record.fault !== 'the whole hook is killed') assert.match(record.answer, /^(pass|deny)$/, context);
    if (record.answer === 'pass') assert.ok(!record.blocked && row?.verdict === 'auto_allowed', context);
    if (record.acknowledged) assert.equal(row.state, 'succeeded', context);
  }
  await scratch.ok(['verify']);
  const disturbed = made.filter(({ blocked, acknowledged }) => !blocked && !acknowledged).length;
  assert.ok(disturbed > 0, 'no fault hit a call');
  t.diagnostic(`${COUNT} faults, ${made.length} calls, ${disturbed} allowed ones denied, cut short or warned about`);
});
