import { resolve } from 'node:path';
import { physicalPath } from '../base/files.ts';
import type { Effect } from './vocabulary.ts';

export interface ToolCall {
  tool: string;
  input: Record<string, unknown>;
}

/** Where a call is made. All paths are absolute. */
export interface Surroundings {
  cwd: string;
  home: string;
  /** The project's root, and the checkout being worked on if that is a linked worktree. */
  projects: string[];
  /** Folders that hold the installed plugin. */
  plugin: string[];
}

/** One thing that a call would do. Only `effect` may be stored or sent. */
export interface Finding {
  effect: string;
  /** The part of the call that has the effect: raw text, for the user's eyes only. */
  quote?: string;
}

const GATE_COMMAND = /\.loopgrid\b|\bloopgrid\s+(disable|uninstall|enable|reconcile|policy\s+apply)\b/;

/** Never empty. */
export function classify({ tool, input }: ToolCall, { cwd, plugin }: Surroundings): Finding[] {
  const found = (effect: Effect, tamper: boolean = false): Finding[] => [{ effect: tamper ? 'guard.tamper' : effect }];
  const path = physicalPath(resolve(cwd, String(input.file_path ?? input.notebook_path ?? input.path ?? '.')));
  const inState = path.split(/[/\\]/).includes('.loopgrid');
  if (['Bash', 'PowerShell', 'Monitor'].includes(tool))
    return found('shell.run', GATE_COMMAND.test(String(input.command)));
  if (['Read', 'Grep'].includes(tool)) return found('file.read', inState);
  if (['Write', 'Edit', 'MultiEdit', 'NotebookEdit'].includes(tool)) {
    return found('file.write', inState || plugin.some((folder) => path.startsWith(folder)));
  }
  if (tool === 'WebFetch') return found('web.fetch');
  return found(tool.startsWith('mcp__') ? 'mcp.call' : 'tool.other');
}
