/** The points, and what may be read back from a hook at each. */
import { Failure } from '../base/failure.ts';
import { isRecord } from '../base/text.ts';
import type { HookDecisions, HookPoint } from './api.d.ts';

export type Decisions = HookDecisions['session_start'] & HookDecisions['waiting_for_input'];

export const DECISIONS: { [Point in HookPoint]: readonly (keyof HookDecisions[Point])[] } = {
  session_start: ['proceed', 'reason', 'context', 'announce'],
  call_start: ['proceed', 'reason'],
  waiting_for_input: ['question', 'announce'],
  state_changed: [],
  session_end: ['announce'],
};

export const POINTS = Object.keys(DECISIONS) as HookPoint[];

export const MAX_MESSAGE_BYTES: number = 256 * 1024;
const MAX_TEXT = 8000;

export function canRefuse(point: HookPoint): boolean {
  return DECISIONS[point].some((field) => field === 'proceed');
}

/** All of the answer's decisions or, if one has the wrong type, none. */
export function decisionsIn(point: HookPoint, answer: unknown): Decisions {
  if (answer === undefined || answer === null || DECISIONS[point].length === 0) return {};
  if (!isRecord(answer)) throw new Failure('bad_reply', 'Its answer must be an object, or nothing.');
  const given = DECISIONS[point].filter((field) => answer[field] !== undefined);
  for (const field of given) {
    const value = answer[field];
    const [fits, expected] =
      field === 'proceed'
        ? [typeof value === 'boolean', 'true or false']
        : [typeof value === 'string' && value.length <= MAX_TEXT, `text of at most ${MAX_TEXT} characters`];
    if (!fits) throw new Failure('bad_reply', `Its "${field}" must be ${expected}.`);
  }
  return Object.fromEntries(given.map((field) => [field, answer[field]]));
}
