/** What an enforced verdict tells Claude Code and the model. */
import { shortened, visible } from '../base/text.ts';
import type { CallVerdict } from '../core/core.ts';
import type { Finding } from '../effects/classify.ts';
import { stops, type VerdictPayload } from '../evidence/payloads.ts';
import { ask, deny, type Outcome, SILENT } from './outcome.ts';
import { reasonFor } from './reason.ts';

const NO_DETOUR = 'Do not try another way to the same end; tell the user.';

/** An approval only withdraws the gate's objection: Claude Code's own permissions still apply. */
export function enforce({ decision_id, verdict }: CallVerdict, findings: readonly Finding[]): Outcome {
  const { decision, approval, rejection, joins, binding } = verdict;
  if (decision === 'auto_allowed' || (decision && approval && !stops(verdict))) return SILENT;
  const reason = reasonFor(verdict, verdict.policy_id, findings);
  if (decision === 'blocked') return deny(`blocked (${decision_id}). ${reason} ${NO_DETOUR}`);
  if (rejection && joins) return deny(`rejected (${joins}) ${byWhomAndWhy(rejection)} Do not retry it. ${NO_DETOUR}`);

  const id = joins ?? decision_id;
  const grounds = rejection ? `${reason} It was rejected before, ${byWhomAndWhy(rejection)}` : reason;
  const approve = `\`loopgrid review approve ${id}\``;
  if (decision === 'confirmation_required') {
    return ask(binding ? `${grounds} If nobody can answer here, a person can run ${approve} before a retry.` : grounds);
  }
  const next = binding
    ? `Stop and tell the user: a person can approve it with ${approve}, outside Claude Code. Once it is approved, retry exactly the same call.`
    : 'Stop and give the user this decision id.';
  return deny(`held for a person (${id}). ${grounds} ${next}`);
}

function byWhomAndWhy({ reviewer, reason }: NonNullable<VerdictPayload['rejection']>): string {
  return visible(`by ${shortened(reviewer, 200)}${reason ? `, who said: "${shortened(reason, 1000)}"` : ''}.`);
}
