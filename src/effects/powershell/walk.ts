import type { Command } from '../command.ts';

export function runPowerShell(command: Command, source: string): string {
  return command.shell(source);
}
