import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { openTeam } from '../../src/team/open.ts';
import { needsPostgres, PASSWORD, sql, startPostgres } from '../support/postgres.ts';
import { scratchFolder } from '../support/scratch.ts';
import { callRequest, connect, reportOf, startReplica, WORKSPACE } from './support.ts';

const CLIENTS = 64;
const MOST_ROUNDS = 2000;
const MOST_TRIES = 600;

test(
  'replicas lose, repeat and fork nothing when one of them and then the database is killed',
  needsPostgres,
  async (t) => {
    const cluster = await startPostgres();
    t.after(cluster.stop);
    const location = { folder: join(scratchFolder(), 'data'), databaseUrl: await cluster.database() };
    const replicas = await Promise.all([startReplica(location), startReplica(location)]);
    t.after(() => Promise.all(replicas.map((replica) => replica.stop('SIGKILL'))));
    const keys = replicas.flatMap(({ admin }) => admin ?? []);
    assert.equal(keys.length, 1);

    /** The chain hash of each event that any answer showed, by `seq`. */
    const acknowledged = new Map();
    const [answers, failures] = [[0, 0], new Set()];
    let [calls, finished] = [0, false];
    t.after(() => {
      finished = true;
    });

    async function client(index: number) {
      const links = replicas.map(({ url }) => connect(url, keys[0]));
      t.after(() => Promise.all(links.map((link) => link.close())));
      /** Sends it again, to each replica in turn, until one answers. */
      const deliver = async (path: string, body: object, first: number) => {
        for (let attempt = 0; attempt < MOST_TRIES; attempt++) {
          const to = (first + attempt) % 2;
          const { status, text } = await links[to].send(WORKSPACE + path, body).catch(() => ({ status: 'cut' }));
          if (status === 200) {
            const reply = JSON.parse(text);
            for (const { seq, proof } of (reply.results?.[0] ?? reply).events) {
              assert.equal(acknowledged.get(seq) ?? proof.chain_hash, proof.chain_hash, `two events were given ${seq}`);
              acknowledged.set(seq, proof.chain_hash);
            }
            answers[to]++;
            return;
          }
          assert.ok(status === 'cut' || status === 503, `${status}: ${text}`);
          failures.add(status);
          await sleep(100);
        }
        assert.fail('no replica answered');
      };
      for (let round = 0; round < MOST_ROUNDS && !finished; round++) {
        const call = callRequest();
        calls++;
        // Some go to both replicas at once, as when a client gives up on an answer that is only slow.
        const firsts = (index + round) % 4 === 0 ? [0, 1] : [index];
        await Promise.all(firsts.map((first) => deliver('/calls', call, first)));
        await deliver('/batch', { entries: [{ report: reportOf(call) }] }, index + 1);
      }
    }

    const load = Promise.all(Array.from({ length: CLIENTS }, (_, index) => client(index)));
    const answeredBy = async (...which: number[]) => {
      const before = [...answers];
      while (which.some((to) => answers[to] < before[to] + 200))
        await Promise.race([sleep(10), load.then(() => assert.fail('the load ended early'))]);
    };
    await answeredBy(0, 1);
    await replicas[0].stop('SIGKILL');
    await answeredBy(1);
    replicas[0] = await startReplica({ ...location, port: replicas[0].port });
    await answeredBy(0, 1);
    await cluster.kill();
    await cluster.start();
    await answeredBy(0, 1);
    finished = true;
    await load;

    assert.deepEqual(failures, new Set(['cut', 503]));
    for (const replica of replicas) assert.ok(replica.running() && !replica.log().includes(PASSWORD));
    // The first event issued the admin key.
    const rows = await sql(location.databaseUrl, 'SELECT seq::int, chain_hash FROM loopgrid_events WHERE seq > 1');
    assert.deepEqual(new Map(rows.map(({ seq, chain_hash }) => [seq, chain_hash])), acknowledged);
    const team = await openTeam(location);
    const { valid, checked_events } = await team.workspace('default').core.verify();
    await team.backend.close();
    assert.deepEqual({ valid, checked_events }, { valid: true, checked_events: 1 + 4 * calls });
  },
);
