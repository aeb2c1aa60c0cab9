/** log, show. */
import type { Command } from 'commander';
import { visible } from '../../base/text.ts';
import type { Decision, DecisionFilter, Integrity } from '../../core/core.ts';
import type { Summary } from '../../evidence/summary.ts';
import { decisionId, local, oneOf, wholeNumber } from '../context.ts';
import { json, localTime, note, printLine, type Reporting, report, table } from '../output.ts';

interface LogOptions extends Reporting {
  limit: number;
  source: 'hook' | 'model' | 'operator' | 'all';
}

export function addLogCommands(program: Command): void {
  program
    .command('log')
    .description('list the latest calls, oldest first')
    .option('--limit <n>', 'how many; 0 is all', wholeNumber, 20)
    .option(
      '--source <source>',
      'hook, model (its claims), operator or all',
      oneOf(['hook', 'model', 'operator', 'all']),
      'hook',
    )
    .option('--json', 'print one JSON object a line')
    .action(log);
  program
    .command('show')
    .description('show one decision with its signed events')
    .argument('<id>', 'a decision id', decisionId)
    .option('--json', 'print JSON')
    .action(async (id: string, options: Reporting) => {
      const verification = await local.core.verify(id);
      const decision = await local.core.decision(id);
      report(options, { ...decision.summary, events: decision.events, verification }, () =>
        describe(decision, verification),
      );
      process.exitCode = verification.valid ? 0 : 2;
    });
}

async function log({ limit, source, json: asJson }: LogOptions): Promise<void> {
  const filter: DecisionFilter = { source: source === 'all' ? undefined : source };
  let printed = 0;
  for await (const summary of latest(filter, limit)) {
    await printLine(asJson ? json(summary) : lineOf(summary));
    printed++;
  }
  if (printed === 0) note('Nothing is recorded that matches. `loopgrid status` says what holds here.');
  const waiting = local.spool.waiting().length;
  if (waiting > 0) note(`Not shown: ${waiting} in the spool. \`loopgrid reconcile\` records them now.`);
}

async function* latest(filter: DecisionFilter, limit: number): AsyncGenerator<Summary> {
  if (limit === 0) return yield* local.core.decisions({ ...filter, after: 0 });
  const newestFirst: Summary[] = [];
  for await (const summary of local.core.decisions(filter)) if (newestFirst.push(summary) === limit) break;
  yield* newestFirst.reverse();
}

export function lineOf(summary: Summary): string {
  const { seen_at, decision_id, state, source, tool, decision_type, effects, incidents } = summary;
  const standing = state ?? (source === 'model' ? 'model’s claim' : (source ?? ''));
  const columns = [localTime(seen_at), decision_id, standing.padEnd(15), verdictOf(summary).padEnd(21)];
  return visible([...columns, tool ?? decision_type, ...effects, ...incidents.map((name) => `!${name}`)].join('  '));
}

function verdictOf({ verdict, gap, mode }: Summary): string {
  if (gap) return `gap: ${gap}`;
  return mode === 'observe' && verdict !== 'auto_allowed' ? `${verdict} (not enforced)` : (verdict ?? '-');
}

function describe({ summary, events }: Decision, { valid, key_id, failures }: Integrity): string {
  const faults = [...new Set(failures.flatMap(({ reasons }) => reasons))].join(', ');
  const facts = table([
    ['Decision', summary.decision_id],
    ['Source', summary.source === 'model' ? 'the model’s own claim; no hook saw this' : summary.source],
    ['Seen', localTime(summary.seen_at)],
    ['Project', summary.project ?? summary.project_id],
    ['Mode', summary.mode],
    ['Tool', summary.tool ?? summary.decision_type],
    ['Effects', summary.effects.join(', ')],
    ['Verdict', verdictOf(summary)],
    [
      'Policy',
      summary.policy_id &&
        `${summary.policy_id} (version ${summary.policy_version}), rule ${summary.rule_id ?? 'none: its default'}`,
    ],
    ['State', summary.state && `${summary.state}${summary.reconciled ? ', as a person found' : ''}`],
    ['Incidents', summary.incidents.join(', ')],
    ['Input', summary.arguments_sha256],
    ['Result', summary.result_sha256],
    ['Signatures', valid ? `valid, by ${key_id}` : `INVALID (${faults}): trust nothing above`],
  ]);
  const timeline = events.map(({ seq, occurred_at, event_type, actor }) => [
    String(seq),
    localTime(occurred_at),
    event_type,
    `${actor.type} ${actor.id}`,
  ]);
  return `${facts}\n\n${table(timeline)}`;
}
