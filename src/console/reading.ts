/** Reads decisions for a page: within a time budget, and each with its signatures checked. */
import { signaturesOf } from '../cli/call-text.ts';
import type { Core, DecisionFilter } from '../core/core.ts';
import { matchesFilter } from '../core/listing.ts';
import { verdictOf } from '../evidence/review.ts';
import type { Summary } from '../evidence/summary.ts';
import type { DecisionDetail, Queue, Row, TimelineChanges, TimelinePage } from './shapes.ts';

const PAGE = 30;
const QUEUE_PAGE = 20;
const SEARCH_MS = 50;
const OUT_OF_TIME = Symbol('out of time');

function rowsOf(core: Core, summaries: readonly Summary[]): Promise<Row[]> {
  return Promise.all(
    summaries.map(async (summary): Promise<Row> => {
      const { decision_id, seq } = summary;
      const proof = await core.verify(decision_id);
      return { decision_id, seq, signatures: signaturesOf(proof), summary: proof.intact ? summary : null };
    }),
  );
}

/** A search for something rare ends early, with a cursor. It always gets further than it started. */
export async function timelinePage(
  core: Core,
  filter: DecisionFilter,
  budgetMs: number = SEARCH_MS,
): Promise<TimelinePage> {
  const { seq: head } = await core.changes();
  const stopAt = performance.now() + budgetMs;
  const found: Summary[] = [];
  let next: number | null = null;
  // A step is reported before its matches are handed over, so the cursor stays at the step before.
  const onStep = (passed: number, total: number): void => {
    if (next !== null && performance.now() > stopAt) throw OUT_OF_TIME;
    next = total - passed;
  };
  try {
    for await (const summary of core.decisions(filter, onStep)) if (found.push(summary) === PAGE) break;
    next = found[PAGE - 1]?.seq ?? null;
  } catch (error) {
    if (error !== OUT_OF_TIME) throw error;
  }
  return { rows: await rowsOf(core, found), head, next: next !== null && next > 1 ? next : null };
}

export async function timelineChanges(core: Core, filter: DecisionFilter, after: number): Promise<TimelineChanges> {
  const { seq, summaries } = await core.changes(after);
  const matching = summaries.filter((summary) => matchesFilter(filter, summary));
  if (matching.length > PAGE) return { seq, rows: [], gone: [], overflow: true };
  const gone = summaries.filter((summary) => !matching.includes(summary)).map(({ decision_id }) => decision_id);
  return { seq, rows: await rowsOf(core, matching), gone, overflow: false };
}

export async function reviewQueue(
  core: Core,
  pending: readonly Summary[],
  before: number = Number.POSITIVE_INFINITY,
): Promise<Queue> {
  const left = pending.filter(({ seq }) => seq < before);
  const page = left.slice(0, QUEUE_PAGE);
  return {
    decisions: await Promise.all(page.map(({ decision_id }) => decisionDetail(core, decision_id))),
    total: pending.length,
    next: left.length > QUEUE_PAGE ? (page.at(-1)?.seq ?? null) : null,
  };
}

export async function decisionDetail(core: Core, decision_id: string): Promise<DecisionDetail> {
  const proof = await core.verify(decision_id);
  const checked = { decision_id, signatures: signaturesOf(proof), proof };
  if (!proof.intact) return { ...checked, seq: 0, summary: null, events: [], reason: null };
  const { summary, events } = await core.decision(decision_id);
  const reason = verdictOf(events)?.reason;
  return {
    ...checked,
    seq: summary.seq,
    summary,
    events,
    reason: typeof reason === 'string' ? reason : null,
  };
}
