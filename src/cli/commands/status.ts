import type { Command } from 'commander';
import { type Status, statusOf } from '../../gate/status.ts';
import { here, local } from '../context.ts';
import { localTime, type Reporting, report, table } from '../output.ts';

export function addStatusCommand(program: Command): void {
  program
    .command('status')
    .description('what holds in this project, and when a hook last ran')
    .option('--json', 'print JSON')
    .action(async (options: Reporting) => {
      const status = await statusOf(here(), process.env, local);
      report(options, status, () => describe(status));
    });
}

function describe(status: Status): string {
  const { policy, mode, last_hook_event: last, last_hook_event_anywhere: anywhere } = status;
  const standing = {
    governed: mode,
    marker_missing: `${mode}, but ${status.reason}: run \`loopgrid enable ${mode}\` or \`loopgrid disable\``,
    inactive: `off, because ${status.reason}: run \`loopgrid enable observe\` or \`loopgrid enable enforce\``,
  };
  return table([
    ['Project', `${status.project}${status.name ? ` (${status.name})` : ''}`],
    ['Mode', standing[status.status]],
    ['Policy', mode !== 'off' && `${policy.id} (${policy.version ? `version ${policy.version}` : 'unavailable'})`],
    ['Tools', mode !== 'off' && status.tools.join(', ')],
    ['Instance', status.instance],
    ['Core', `${status.core}, ${status.ledger}`],
    ['Last hook event', last ? localTime(last) : `never here${anywhere ? `; elsewhere ${localTime(anywhere)}` : ''}`],
    ['Spool', status.spooled > 0 && `${status.spooled} waiting; \`loopgrid reconcile\` records them now`],
    ...status.problems.map((problem) => ['Problem', problem]),
  ]);
}
