/** The faults of the campaign. Each is given calls to disturb, and leaves the machine whole again. */
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openSqlite } from '../support/ledger.ts';
import { startResident } from '../support/resident.ts';
import { write } from '../support/scratch.ts';

const COLD = { CLAUDE_PLUGIN_DATA: '' };

function childrenOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);
  } catch {
    return [];
  }
}

function signal(pid, name) {
  try {
    process.kill(pid, name);
  } catch {
    // It has already ended.
  }
}

/** Calls `strike` with each hook's process, up to `ms` into its life. */
const striking = (random, ms, strike) => ({
  detached: true,
  onSpawn: (hook) => {
    const timer = setTimeout(() => strike(hook.pid), random(ms));
    hook.once('exit', () => clearTimeout(timer));
  },
});

async function restart(world) {
  world.server.ref();
  const ended = once(world.server, 'exit');
  if (world.server.kill('SIGKILL')) await ended;
  world.server = await startResident(world.scratch);
}

/** `[weight, fault]`. `calls(options, count)` runs calls at once, and `random(n)` is a whole number below n. */
export const FAULTS = {
  'the gate’s process is killed': [
    20,
    ({ calls, random }) =>
      calls({
        env: COLD,
        ...striking(random, 120, (pid) => childrenOf(pid).map((child) => signal(child, 'SIGKILL'))),
      }),
  ],
  'the whole hook is killed': [
    20,
    ({ calls, random }) =>
      calls({ env: random(2) ? COLD : {}, ...striking(random, 60, (pid) => signal(-pid, 'SIGKILL')) }),
  ],
  'the MCP server is killed': [
    8,
    async (world) => {
      const running = world.calls();
      await sleep(world.random(60));
      await Promise.all([restart(world), running]);
    },
  ],
  'the MCP server is stopped for a while': [
    10,
    async ({ calls, random, server }) => {
      const running = calls();
      await sleep(random(40));
      server.kill('SIGSTOP');
      await sleep(random(150));
      server.kill('SIGCONT');
      await running;
    },
  ],
  'the ledger is locked': [
    14,
    async ({ calls, random, scratch }) => {
      const holder = openSqlite(scratch.ledger).exec('PRAGMA busy_timeout = 5000; BEGIN IMMEDIATE');
      await Promise.all([calls({ env: random(2) ? COLD : {} }), sleep(random(200)).then(() => holder.close())]);
    },
  ],
  'files cannot grow': [
    14,
    ({ calls, random }) =>
      calls({ env: COLD, shell: ['/bin/sh', '-c', `ulimit -f ${8 + random(300)}; exec /bin/sh "$@"`, 'sh'] }),
  ],
  'the clock jumps': [
    10,
    async ({ calls, random, scratch }) => {
      const jump = (random(2001) - 1000) * 86_400_000;
      const clock = `const Real = Date; globalThis.Date = class extends Real {
        constructor(...given) { super(...(given.length ? given : [Date.now()])); }
        static now() { return Real.now() + ${jump}; } };`;
      const node = join(scratch.folder, 'node');
      write(node, `#!/bin/sh\nexec "${process.execPath}" -r "${write(`${node}.cjs`, clock)}" "$@"\n`);
      chmodSync(node, 0o755);
      const guard = join(scratch.state, 'guard');
      const before = readFileSync(guard, 'utf8');
      write(guard, before.replace(/^node .*/, `node ${node}`));
      await calls({ env: COLD });
      write(guard, before);
    },
  ],
  '64 sessions call at once': [0.5, ({ calls }) => calls({}, 64)],
  'the plugin is upgraded': [
    0.5,
    async (world) => {
      const running = world.calls();
      await sleep(world.random(60));
      write(join(world.scratch.root, 'src', 'upgrade.ts'), `// ${world.random(2 ** 30)}`);
      await Promise.all([world.scratch.ok(['--version']), running, world.calls()]);
      await world.calls();
      await restart(world);
    },
  ],
};
