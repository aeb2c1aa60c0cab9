import { asFailure } from '../base/failure.ts';
import { VERSION } from '../base/package.ts';
import type { Activation } from '../config/activation.ts';
import { type Environment, hookSwitches } from '../config/claude-settings.ts';
import type { EscrowSettings, Mode } from '../config/config.ts';
import { transcriptDays } from '../config/retention.ts';
import type { DecisionFilter } from '../core/core.ts';
import { encryptTo } from './escrow.ts';
import type { Local } from './local.ts';

export interface Status {
  version: string;
  project: string;
  name: string | null;
  declared: boolean;
  status: Activation['status'];
  /** Why the project is not governed. */
  reason: string | null;
  mode: Mode;
  policy: { id: string; version: string | null; digest: string | null };
  tools: string[];
  core: string;
  instance: string | null;
  ledger: string;
  /** When a hook last recorded something, in this project and in any. A self-check never moves these. */
  last_hook_event: string | null;
  last_hook_event_anywhere: string | null;
  /** Entries that wait for the ledger to take them. */
  spooled: number;
  /** How long Claude Code keeps the transcripts from which calls are opened. */
  transcript_days: number;
  /** Which of this project's inputs outlast them. */
  escrow: EscrowSettings | null;
  /** How many inputs are in escrow, of all projects. */
  escrowed: number;
  /** What stops, or may stop, the gate from working, as sentences. */
  problems: string[];
}

/** Creates no state. A ledger or config that cannot be read is one of the `problems`, not an error. */
export async function statusOf(activation: Activation, env: Environment, local: Local): Promise<Status> {
  const { project, policyId } = activation;
  const problems = new Set([
    ...activation.warnings,
    ...hookSwitches(activation.start, env, local.paths.home).map((cause) => `The hooks may not run: ${cause}.`),
  ]);
  const attempt = async <Result>(work: () => Promise<Result>): Promise<Result | undefined> => {
    try {
      return await work();
    } catch (error) {
      problems.add(asFailure(error).message);
      return undefined;
    }
  };
  const policy = await attempt(() => local.coreFor(activation).policy(policyId));
  const here = await attempt(async () => {
    const project_id = local.projectId(project.root);
    return project_id ? lastHookEvent(local, { project_id }) : undefined;
  });
  const escrow = project.declaration?.escrow ?? null;
  if (escrow) await attempt(() => encryptTo(escrow.recipient, ''));
  return {
    version: VERSION,
    project: project.root,
    name: project.declaration?.name ?? null,
    declared: project.declaration !== undefined,
    status: activation.status,
    reason: reasonOf(activation),
    mode: activation.mode,
    policy: { id: policyId, version: policy?.version ?? null, digest: policy?.digest ?? null },
    tools: [...activation.tools],
    core: activation.coreUrl ?? 'embedded',
    instance: activation.instance,
    ledger: local.paths.ledger,
    last_hook_event: here ?? null,
    last_hook_event_anywhere: (await attempt(() => lastHookEvent(local, {}))) ?? null,
    spooled: (await attempt(async () => local.spool.waiting().length)) ?? 0,
    transcript_days: transcriptDays(activation.start, env, local.paths.home),
    escrow,
    escrowed: (await attempt(async () => local.escrow.count())) ?? 0,
    problems: [...problems],
  };
}

function reasonOf(activation: Activation): string | null {
  if (activation.status === 'inactive') return activation.reason;
  return activation.status === 'marker_missing' ? 'its marker has gone' : null;
}

async function lastHookEvent({ core }: Local, filter: DecisionFilter): Promise<string | undefined> {
  for await (const { decision_id } of core.decisions({ ...filter, source: 'hook' })) {
    const { events } = await core.decision(decision_id);
    return events.findLast(({ actor }) => actor.type !== 'human')?.occurred_at;
  }
  return undefined;
}
