/** What the operator's lifecycle hooks did at one point. It is a decision of its own, since a session has none. */
import type { SignedEvent } from '../evidence/event.ts';
import { HOOKS_DECISION_TYPE, type HooksPayload } from '../evidence/payloads.ts';
import type { Chain } from './chain.ts';
import type { Call } from './core.ts';

export async function recordHooks(chain: Chain, id: string, call: Call, hooks: HooksPayload): Promise<SignedEvent[]> {
  const history = await chain.open(
    {
      source: 'operator',
      decision_type: HOOKS_DECISION_TYPE,
      agent: { id: 'claude-code' },
      proposed_action: { point: hooks.point, effects: [...new Set(hooks.records.map(({ event }) => event))] },
      metadata: call.circumstances,
    },
    call.key ?? undefined,
  );
  await chain.append(history, 'telemetry_ingested', { type: 'integration', id: 'lifecycle-hooks' }, hooks, id);
  return history;
}
