/** What a tool call costs in the real Claude Code, with no gate, with this one and with a peer. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLAUDE, drive } from '../test/support/claude.ts';
import { governed, ROOT, Scratch, write } from '../test/support/scratch.ts';
import { PEER } from './hooks.ts';
import { interleaved, median, printTable } from './measure.ts';

const CALLS = 60;

/** The median time from the model's asking for a call to its getting the result. */
async function timeSession(scratch: Scratch, call: object, options = {}) {
  const settled = () => sleep(700).then(() => call); // A model takes longer than this to ask for its first call.
  const turns = [settled, ...Array(CALLS).fill(call)];
  const { flags = [], ...rest } = options;
  const { results } = await drive({
    home: scratch.home,
    project: scratch.project,
    turns,
    flags: [...flags, '--allowedTools', 'Bash,Read'],
    ...rest,
  });
  if (results.length !== turns.length || results.some(({ isError }) => isError)) throw new Error('a timed call failed');
  return median(results.map(({ ms }) => ms));
}

export async function benchHost() {
  if (!existsSync(CLAUDE)) return console.log('\nSkipped the runs in Claude Code: run `npm run tools`.');
  const [plain, ours, peer] = [new Scratch(), await governed(), new Scratch()];
  const command = `"${process.execPath}" "${PEER}" hook --claude-code`;
  write(join(peer.home, '.claude', 'settings.json'), {
    hooks: { PreToolUse: [{ matcher: '*', hooks: [{ type: 'command', command }] }] },
  });
  const rows = new Map<string, number[]>();
  for (const callIn of [
    ({ project }) => ({ name: 'Read', input: { file_path: write(join(project, 'a.txt'), 'line\n') } }),
    () => ({ name: 'Bash', input: { command: 'echo a && ls | head -1' } }),
  ]) {
    const times = await interleaved(3, {
      'No gate (total)': () => timeSession(plain, callIn(plain)),
      'This plugin, Pre and Post': () => timeSession(ours, callIn(ours), { pluginDir: ROOT }),
      'The same without its MCP server': () =>
        timeSession(ours, callIn(ours), { pluginDir: ROOT, flags: ['--strict-mcp-config'] }),
      'This plugin, project not enabled': () => timeSession(plain, callIn(plain), { pluginDir: ROOT }),
      'cc-safety-net, Pre only': () => timeSession(peer, callIn(peer)),
    });
    const [baseline] = times.values();
    for (const [name, ms] of times) rows.set(name, [...(rows.get(name) ?? []), ms === baseline ? ms : ms - baseline]);
  }
  const recorded = (await ours.log()).filter(({ state }) => state === 'succeeded').length;
  if (recorded !== (CALLS + 1) * 16) throw new Error(`only ${recorded} timed calls were recorded`);
  printTable(
    'Added to each call in Claude Code, median ms',
    ['Arrangement', 'Read', 'Bash'],
    [...rows].map(([name, times]) => [name, ...times]),
  );
}
