import type { Command } from 'commander';
import { local } from '../context.ts';
import { type Reporting, report } from '../output.ts';

export function addKeyCommands(program: Command): void {
  const key = program.command('key').description('the key that signs the evidence');
  key
    .command('show')
    .description('print the public key as PEM, for a verifier to pin')
    .option('--json', 'print JSON')
    .action(async (options: Reporting) => {
      const { id, pem } = await local.core.publicKey();
      report(options, { key_id: id, pem }, () => pem.trimEnd());
    });
}
