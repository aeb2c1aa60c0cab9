/** The console of one machine: whoever opened the link is the OS user who printed it. */
import { activate } from '../config/activation.ts';
import type { Authority } from '../core/authority.ts';
import type { Summary } from '../evidence/summary.ts';
import type { Local } from '../gate/local.ts';
import { openCalls } from '../gate/openings.ts';
import { loopbackHosts } from './app.ts';
import { auditApart } from './audits.ts';
import type { Desk, Door } from './desk.ts';
import type { Links } from './links.ts';
import type { CallInput } from './shapes.ts';

export interface LocalTerms {
  user: string;
  /** The model may be the one who reads the link. */
  insideClaudeCode: boolean;
  claudeFolder: string;
}

export function localDoor(local: Local, links: Links, terms: LocalTerms, stopped: AbortSignal): Door {
  const core = local.core as Authority;
  const limit = limitOf(local, terms);
  const desk: Desk = {
    viewer: { name: terms.user, place: 'This machine', may_read: true, may_review: !limit, may_audit: true, limit },
    core,
    input: async (summary) =>
      terms.insideClaudeCode ? { missing: 'this console was started inside Claude Code' } : inputOf(local, summary),
    review: (id, approved, reason, saw_input) =>
      core.review(id, { approved, reviewer: terms.user, reviewer_kind: 'os_user', reason, saw_input }),
    checkpoints: async () => [local.keptCheckpoint() ?? []].flat(),
    audit: (onProgress) =>
      auditApart({ home: local.paths.home, claudeFolder: terms.claudeFolder }, onProgress, stopped),
  };
  return {
    kind: 'local',
    ownHosts: loopbackHosts,
    redeem: (token) => links.redeem(token),
    async admit(c) {
      links.check(c.req.header('authorization'));
      return desk;
    },
  };
}

function limitOf({ paths }: Local, { insideClaudeCode }: LocalTerms): string | null {
  if (insideClaudeCode)
    return 'Read-only: this console was started inside Claude Code. To review calls, run `loopgrid console` in a terminal of your own.';
  const { coreUrl } = activate(process.cwd(), process.env, paths);
  if (coreUrl === undefined) return null;
  return `Read-only: this machine sends its calls to a team’s Core. Review them at ${coreUrl.replace(/\/$/, '')}/console.`;
}

async function inputOf(local: Local, summary: Summary): Promise<CallInput> {
  for await (const opening of openCalls(local, [summary], { parts: ['input'] }))
    return 'value' in opening ? { value: opening.value } : { missing: opening.missing };
  return { missing: 'never recorded' };
}
