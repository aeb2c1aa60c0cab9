/** The literal hook commands, as whole processes. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { governed, ROOT, Scratch } from '../test/support/scratch.ts';
import { interleaved, printTable, timeProcess } from './measure.ts';

export const PEER = join(ROOT, 'tools', 'node_modules', 'cc-safety-net', 'dist', 'bin', 'cc-safety-net.js');
const { hooks } = JSON.parse(readFileSync(join(ROOT, 'hooks', 'hooks.json'), 'utf8'));
const COMMAND = { command: 'git status --short && npm test -- --run 2>&1 | tail -20' };

function options(scratch: Scratch, event: string, id: string, fields = {}) {
  const common = { session_id: scratch.session, cwd: scratch.project, hook_event_name: event, tool_use_id: id };
  return {
    cwd: scratch.project,
    env: { HOME: scratch.home, PATH: '/usr/bin:/bin', CLAUDE_PROJECT_DIR: scratch.project, CLAUDE_PLUGIN_ROOT: ROOT },
    input: JSON.stringify({ ...common, tool_name: 'Bash', tool_input: COMMAND, ...fields }),
  };
}

export function timeHook(scratch: Scratch, event: string, id: string, fields = {}) {
  return timeProcess('/bin/sh', ['-c', hooks[event][0].hooks[0].command], options(scratch, event, id, fields));
}

export async function benchHooks() {
  const scratch = await governed();
  const elsewhere = new Scratch();
  await elsewhere.ok(['enable', 'enforce', '--project', scratch.project]);
  const output = (stdout) => ({ tool_response: { stdout } });
  const small = await interleaved(60, {
    'node -e 0': () => timeProcess(process.execPath, ['-e', '0']),
    'PreToolUse, enforce': (round) => timeHook(scratch, 'PreToolUse', `a${round}`),
    PostToolUse: (round) => timeHook(scratch, 'PostToolUse', `a${round}`, output('ok')),
    ...(existsSync(PEER) && {
      'cc-safety-net, PreToolUse': () =>
        timeProcess(process.execPath, [PEER, 'hook', '--claude-code'], options(scratch, 'PreToolUse', 'peer')),
    }),
    'Empty shell hook': () => timeProcess('/bin/sh', ['-c', ':'], options(elsewhere, 'PreToolUse', 'x')),
    'Project not enabled': () => timeHook(elsewhere, 'PreToolUse', 'x'),
  });
  const write = {
    tool_name: 'Write',
    tool_input: { file_path: join(scratch.project, 'a.txt'), content: 'line\n'.repeat(2e5) },
  };
  const large = await interleaved(5, {
    'PreToolUse, 1 MB Write': (round) => timeHook(scratch, 'PreToolUse', `b${round}`, write),
    'PostToolUse, 50 MB result': (round) =>
      timeHook(scratch, 'PostToolUse', `b${round}`, { ...write, ...output('aé€'.repeat(50e6 / 6)) }),
  });
  const unfinished = (await scratch.log()).filter(({ state }) => state !== 'succeeded');
  if (unfinished.length > 0) throw new Error(`${unfinished.length} timed calls were not recorded`);
  const bare = small.get('node -e 0');
  printTable(
    'Hooks',
    ['Process', 'Median ms', '× bare Node'],
    [...small, ...large].map(([name, ms]) => [name, ms, ms / bare]),
  );
}
