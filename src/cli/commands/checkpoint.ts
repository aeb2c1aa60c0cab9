import type { Command } from 'commander';
import { asFailure, Failure } from '../../base/failure.ts';
import { replaceFile } from '../../base/files.ts';
import { local } from '../context.ts';
import { note, print } from '../output.ts';

export function addCheckpointCommand(program: Command): void {
  program
    .command('checkpoint')
    .description('sign how long the ledger is and how it ends, to keep where you cannot rewrite it')
    .option('--out <file>', 'default: standard output')
    .action(async ({ out }: { out?: string }) => {
      await local.importSpool();
      const signed = await local.renewCheckpoint().catch((error: unknown) => {
        const { code, message } = asFailure(error);
        if (code !== 'checkpoint_contradicted') throw error;
        const next = `Run \`loopgrid verify\`. If you started a new ledger on purpose, move ${local.paths.checkpoint} aside too.`;
        throw new Failure(code, `${message} ${next}`);
      });
      if (out === undefined) return print(signed.trimEnd());
      replaceFile(out, signed, 0o644);
      note(`Wrote ${out}, for ${signed.split('\n')[1]} events. Keep it where this user cannot rewrite it.`);
    });
}
