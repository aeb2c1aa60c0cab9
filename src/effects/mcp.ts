import type { Command } from './command.ts';

export function mcpCall(command: Command, _tool: string, _input: Record<string, unknown>): void {
  command.report('mcp.call');
}
