/** Timing and reporting for the benchmarks. */
import { spawnSync } from 'node:child_process';

export function median(values: number[]) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** Whole-process time in ms. A run that does not end as expected is an error, not a figure. */
export function timeProcess(program: string, args: string[], { expect = 0, ...options } = {}) {
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync(program, args, { env: {}, maxBuffer: 2 ** 30, ...options });
  const elapsed = performance.now() - started;
  if (status !== expect) throw new Error(`${program} ${args.join(' ')} exited ${status}: ${stderr}${stdout}`);
  return elapsed;
}

/** Medians of subjects that take turns, so that a busy moment on the machine costs them all alike. */
export async function interleaved(
  rounds: number,
  subjects: Record<string, (round: number) => number | Promise<number>>,
) {
  const times = new Map(Object.keys(subjects).map((name) => [name, []]));
  for (let round = -1; round < rounds; round++) {
    for (const [name, subject] of Object.entries(subjects)) {
      const elapsed = await subject(round);
      if (round >= 0) times.get(name).push(elapsed);
    }
  }
  return new Map([...times].map(([name, values]) => [name, median(values)]));
}

export function printTable(title: string, header: string[], rows: (string | number)[][]) {
  const cell = (value) => (typeof value === 'number' ? value.toFixed(value < 10 ? 2 : 1) : value);
  const lines = [header, header.map(() => '---'), ...rows].map((row) => `| ${row.map(cell).join(' | ')} |`);
  console.log(`\n## ${title}\n\n${lines.join('\n')}`);
}
