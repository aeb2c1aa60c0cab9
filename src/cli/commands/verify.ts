import type { Command } from 'commander';
import { asFailure } from '../../base/failure.ts';
import type { Integrity } from '../../core/core.ts';
import { local } from '../context.ts';
import { counted, type Reporting, report } from '../output.ts';

export function addVerifyCommand(program: Command): void {
  program
    .command('verify')
    .description('check every hash, link and signature in the ledger')
    .option('--json', 'print JSON')
    .action(async (options: Reporting) => {
      try {
        const integrity = await local.core.verify();
        report(options, integrity, () => describeIntegrity(integrity));
        process.exitCode = integrity.valid ? 0 : 2;
      } catch (error) {
        const { code, message } = asFailure(error);
        if (code !== 'ledger_corrupt') throw error;
        report(options, { valid: false, error: message }, () => `INVALID: ${message}`);
        process.exitCode = 2;
      }
    });
}

export function describeIntegrity({ valid, checked_events, failures, key_id, not_checked }: Integrity): string {
  const events = counted(checked_events, 'event');
  return [
    valid
      ? `VERIFIED: ${events}${key_id ? `, signed by ${key_id}` : ''}.`
      : `INVALID: the ledger of ${events} was altered.`,
    ...failures.map(({ seq, decision_id, reasons }) => `  event ${seq} of ${decision_id}: ${reasons.join(', ')}`),
    ...(valid ? not_checked.map((limit) => `Not checked. ${limit}`) : []),
  ].join('\n');
}
