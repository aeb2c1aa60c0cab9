/** What an approval covers. Keyed, so that a Core can match a retry and cannot confirm a guess at the call. */
import canonicalize from 'canonicalize';
import { physicalPath } from '../base/files.ts';
import type { ToolCall } from '../effects/classify.ts';
import { wellFormed } from '../evidence/commitment.ts';
import { gitHead } from './git-head.ts';
import type { Hook } from './hook.ts';

/** `scripts` are the files that the classifier read for this call, by path. */
export function bindingOf(hook: Hook, { tool, input }: ToolCall, scripts: ReadonlyMap<string, Buffer>): string {
  const { root, checkout } = hook.governed.project;
  const cwd = physicalPath(hook.surroundings.cwd);
  const covered = {
    tool,
    // The model words Bash's description anew each time, and nothing runs it.
    input: tool === 'Bash' ? { ...input, description: null } : input,
    cwd,
    project: root,
    heads: [gitHead(cwd), gitHead(checkout)],
    scripts: [...scripts].map(([path, bytes]) => [path, bytes.toString('base64')]),
  };
  return hook.local.keyed('binding', canonicalize(wellFormed(covered)) ?? '');
}
