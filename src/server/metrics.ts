/** Prometheus metrics. Labels come from the declared routes alone, so they are bounded and name no workspace or key. */
import { VERSION } from '../base/package.ts';
import type { Exchange } from './app.ts';
import { type Route, route } from './route.ts';

const BUCKET_SECONDS = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, Number.POSITIVE_INFINITY];

interface Series {
  statuses: Map<number, number>;
  /** Cumulative, so the last is the count. */
  buckets: number[];
  seconds: number;
}

type Sample = [suffix: string, value: number];

export class Metrics {
  readonly #byLabels = new Map<string, Series>();

  count({ method, route, status, ms }: Exchange): void {
    const labels = `method="${method}",route=${JSON.stringify(route)}`;
    const series: Series = this.#byLabels.get(labels) ?? { statuses: new Map(), buckets: [], seconds: 0 };
    this.#byLabels.set(labels, series);
    series.statuses.set(status, (series.statuses.get(status) ?? 0) + 1);
    series.seconds += ms / 1000;
    series.buckets = BUCKET_SECONDS.map((most, index) => (series.buckets[index] ?? 0) + Number(ms / 1000 <= most));
  }

  route(): Route {
    return route({
      method: 'GET',
      path: '/metrics',
      summary: 'This process’s metrics, for Prometheus',
      scope: 'public',
      handle: async () => new Response(this.#text(), { headers: { 'content-type': 'text/plain; version=0.0.4' } }),
    });
  }

  #text(): string {
    const all = [...this.#byLabels];
    const requests = all.flatMap(([labels, { statuses }]) =>
      [...statuses].map(([status, count]): Sample => [`{${labels},status="${status}"}`, count]),
    );
    const durations = all.flatMap(([labels, { buckets, seconds }]): Sample[] => [
      ...BUCKET_SECONDS.map(
        (most, index): Sample => [
          `_bucket{${labels},le="${Number.isFinite(most) ? most : '+Inf'}"}`,
          buckets[index] ?? 0,
        ],
      ),
      [`_sum{${labels}}`, seconds],
      [`_count{${labels}}`, buckets.at(-1) ?? 0],
    ]);
    const { user, system } = process.cpuUsage();
    return [
      family('loopgrid_http_requests_total', 'counter', 'Requests answered.', requests),
      family('loopgrid_http_request_duration_seconds', 'histogram', 'Time to answer.', durations),
      family('loopgrid_build_info', 'gauge', 'The release.', [[`{version="${VERSION}"}`, 1]]),
      family('process_cpu_seconds_total', 'counter', 'User and system time.', [['', (user + system) / 1e6]]),
      family('process_resident_memory_bytes', 'gauge', 'Resident memory.', [['', process.memoryUsage.rss()]]),
      family('process_start_time_seconds', 'gauge', 'Start, in Unix time.', [['', performance.timeOrigin / 1000]]),
    ].join('');
  }
}

function family(name: string, type: string, help: string, samples: Sample[]): string {
  const lines = samples.map(([suffix, value]) => `${name}${suffix} ${value}\n`);
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join('')}`;
}
