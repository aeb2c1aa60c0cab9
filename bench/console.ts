/** Each request of the console's pages, on a large ledger. `LOOPGRID_BENCH_EVENTS` sets its size. */
import { setTimeout as delay } from 'node:timers/promises';
import { serving } from '../test/console/support.ts';
import { governed } from '../test/support/scratch.ts';
import { fill } from './ledger.ts';
import { median, printTable } from './measure.ts';

const EVENTS = Number(process.env.LOOPGRID_BENCH_EVENTS ?? 1_000_000);
const ROUNDS = 7;

export async function benchConsole() {
  const scratch = await governed();
  const id = await fill(scratch, EVENTS);
  const served = await serving(scratch);
  try {
    const credential = await served.signIn();
    const get = async (path) => {
      const started = performance.now();
      const { status, body } = await served.send(`/api${path}`, { credential });
      if (status !== 200) throw new Error(`${path} answered ${status}: ${JSON.stringify(body)}`);
      return { body, ms: performance.now() - started };
    };
    const paths = [
      ...['/overview?range=all', '/checks', '/pulse', '/reviews', '/projects', '/policies', '/timeline'],
      ...['tool=WebFetch', 'verdict=blocked', 'state=outcome_unknown'].map((rare) => `/timeline?${rare}`),
      ...['', '/input', '/export'].map((part) => `/decisions/${id}${part}`),
    ];
    const measure = async () => {
      const times = paths.map(() => []);
      for (let round = 0; round < ROUNDS; round++)
        for (const [index, path] of paths.entries()) times[index].push((await get(path)).ms);
      return times.map((each) => [median(each), Math.max(...each)]);
    };
    const started = performance.now();
    const early = await measure();
    while (!(await get(paths[0])).body.coverage.complete) await delay(1000);
    const seconds = Math.round((performance.now() - started) / 1000);
    const late = await measure();
    printTable(
      `Console on ${EVENTS.toLocaleString('en-US')} events, ms; the tally was whole within ${seconds} s`,
      ['Request', 'From the start, median', 'Slowest', 'Once counted, median', 'Slowest'],
      paths.map((path, index) => [`\`${path.replace(id, '<id>')}\``, ...early[index], ...late[index]]),
    );
  } finally {
    await served.stop();
  }
}
