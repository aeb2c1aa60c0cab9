/** Requests as a client sends them, and the real `loopgrid serve` to send them to. */
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Client } from 'undici';
import { ROOT, scratchFolder } from '../support/scratch.ts';

export const WORKSPACE = '/api/v1/workspaces/default';

const hash = () => randomBytes(32).toString('hex');

/** Becomes three events. With a policy's digest it is enforced. */
export function callRequest(digest: string | null = null, policy = 'default', effects = ['shell.run']) {
  return {
    id: `req_${hash()}`,
    key: `call_${hash()}`,
    action: { tool: 'Bash', effects, arguments_sha256: hash() },
    circumstances: {
      seen_at: new Date().toISOString(),
      mode: digest ? 'enforce' : 'observe',
      session_sha256: hash(),
      tool_use_sha256: hash(),
      instance: null,
      project_id: null,
      project: null,
    },
    policy: { id: policy, digest },
  };
}

/** Becomes one event. */
export function reportOf({ key, action, circumstances }) {
  const result = {
    arguments_sha256: action.arguments_sha256,
    input_changed: false,
    result_sha256: hash(),
    execution_status: 'returned',
    outcome_verified: false,
    seen_at: circumstances.seen_at,
  };
  return { id: `rpt_${hash()}`, call: { key, action, circumstances }, result };
}

/** `admin` is the key that it printed, if it was the first. */
export async function startReplica({ folder, databaseUrl = undefined, port = 0 }) {
  const where = ['--data', folder, '--port', String(port), ...(databaseUrl ? ['--database-url', databaseUrl] : [])];
  const child = spawn(process.execPath, [join(ROOT, 'launch', 'loopgrid.cjs'), 'serve', ...where], {
    env: { HOME: scratchFolder() },
  });
  const kill = () => child.kill('SIGKILL');
  process.prependListener('exit', kill);
  const closed = once(child, 'close').then(() => process.off('exit', kill));
  let [printed, log] = ['', ''];
  child.stdout.on('data', (text) => {
    printed += text;
  });
  const url = await new Promise<string>((resolve, reject) => {
    createInterface(child.stderr).on('line', (line) => {
      log = `${log}${line}\n`.slice(-20_000);
      if (line.includes('"event":"listening"')) resolve(JSON.parse(line).url);
    });
    closed.then(() => reject(new Error(`loopgrid serve ended: ${log}`)));
  });
  await new Promise(setImmediate); // The key came first, but through another pipe.
  return {
    url,
    port: Number(new URL(url).port),
    admin: /lg_live_[\w-]+/.exec(printed)?.[0],
    log: () => log,
    running: () => child.exitCode === null && child.signalCode === null,
    async stop(signal = 'SIGTERM') {
      child.kill(signal);
      await closed;
    },
  };
}

/** One keep-alive connection. */
export function connect(url: string, key: string) {
  const client = new Client(url);
  return {
    async send(path: string, body?: object) {
      const reply = await client.request({
        path,
        method: body ? 'POST' : 'GET',
        headers: { 'x-loopgrid-key': key, 'content-type': 'application/json' },
        body: body && JSON.stringify(body),
      });
      return { status: reply.statusCode, text: await reply.body.text() };
    },
    close: () => client.destroy(),
  };
}
