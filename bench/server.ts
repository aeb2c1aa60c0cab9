/** Durable events a second through `loopgrid serve`. The clients, the server and the database share this machine. */
import { join } from 'node:path';
import { issueKey } from '../src/team/api-keys.ts';
import { openTeam } from '../src/team/open.ts';
import { callRequest, connect, reportOf, startReplica, WORKSPACE } from '../test/stores/support.ts';
import { needsPostgres, startPostgres } from '../test/support/postgres.ts';
import { scratchFolder } from '../test/support/scratch.ts';
import { printTable } from './measure.ts';

const CLIENTS = 32;
const WARM_UP_MS = 1500;
const RUN_MS = 4000;
const CALLS_IN_BATCH = 25;

const call = (digest: string) => [`${WORKSPACE}/calls`, callRequest(digest)];
const batch = () => {
  const calls = Array.from({ length: CALLS_IN_BATCH }, () => callRequest());
  return [`${WORKSPACE}/batch`, { entries: calls.flatMap((call) => [{ call }, { report: reportOf(call) }]) }];
};

const LOADS = [
  { name: 'GET /health', clients: CLIENTS, events: 0, request: () => ['/health'] },
  { name: 'POST /calls', clients: CLIENTS, events: 3, request: call },
  { name: 'POST /calls', clients: 1, events: 3, request: call },
  { name: `POST /batch of ${2 * CALLS_IN_BATCH}`, clients: CLIENTS, events: 4 * CALLS_IN_BATCH, request: batch },
];

/** Each client sends its next request when the last is answered. The time runs until the last answer. */
async function drive(clients, request: () => unknown[], ms: number) {
  const started = performance.now();
  const latencies: number[] = [];
  const loops = clients.map(async (client) => {
    while (performance.now() - started < ms) {
      const sent = request();
      const at = performance.now();
      const { status, text } = await client.send(...sent);
      if (status !== 200) throw new Error(`${sent[0]} answered ${status}: ${text}`);
      latencies.push(performance.now() - at);
    }
  });
  await Promise.all(loops);
  return { latencies: latencies.sort((a, b) => a - b), seconds: (performance.now() - started) / 1000 };
}

async function measure(store: string, databaseUrl?: string) {
  const location = { folder: join(scratchFolder(), 'data'), databaseUrl };
  const server = await startReplica(location);
  const team = await openTeam(location);
  const { core } = team.workspace('default');
  const clients = [];
  try {
    // A key for each client, as in a team.
    const terms = { name: 'bench', description: '', owner: 'bench', scopes: ['ingest'], expires_at: null };
    while (clients.length < CLIENTS)
      clients.push(connect(server.url, (await core.extend((chain) => issueKey(chain, terms, 'bench'))).secret));
    const { digest } = await core.policy('default');
    let expected = (await core.verify()).checked_events;
    const rows = [];
    for (const { name, clients: count, events, request } of LOADS) {
      const run = (ms: number) => drive(clients.slice(0, count), () => request(digest), ms);
      const warmUp = await run(WARM_UP_MS);
      const { latencies, seconds } = await run(RUN_MS);
      expected += (warmUp.latencies.length + latencies.length) * events;
      const rate = (each: number) => Math.round((each * latencies.length) / seconds).toLocaleString('en');
      const percentiles = [0.5, 0.99].map((share) => latencies[Math.floor(share * latencies.length)]);
      rows.push([store, name, String(count), rate(1), events ? rate(events) : '', ...percentiles]);
    }
    await server.stop('SIGKILL');
    const { valid, checked_events } = await core.verify();
    if (!valid || checked_events !== expected)
      throw new Error(`${store}: ${expected} events were acknowledged; ${checked_events} are there; valid: ${valid}`);
    return rows;
  } finally {
    await Promise.all([...clients.map((client) => client.close()), server.stop(), team.backend.close()]);
  }
}

export async function benchServer() {
  const rows = await measure('SQLite');
  if (needsPostgres.skip) {
    console.error(needsPostgres.skip);
  } else {
    const cluster = await startPostgres();
    rows.push(...(await measure('PostgreSQL', await cluster.database()).finally(cluster.stop)));
  }
  printTable(
    'The team server, in one workspace; each chain was counted and verified afterwards',
    ['Store', 'Route', 'Clients', 'Requests/s', 'Events/s', 'Median ms', '99th percentile ms'],
    rows,
  );
}
