import { listsTool, matchesWildcard } from '../base/text.ts';
import { canonical } from '../evidence/canonical.ts';
import { SOURCES } from '../evidence/payloads.ts';
import { type Summary, summarize } from '../evidence/summary.ts';
import { historyOf } from './chain.ts';
import type { DecisionFilter } from './core.ts';
import type { Cursor, Store } from './store.ts';

const LARGEST_PAGE = 512;

/** Pages start small, so that the first results come at once, and no lock is held between them. */
export async function* listDecisions(store: Store, filter: DecisionFilter): AsyncGenerator<Summary> {
  const fragments = fragmentsOf(filter);
  const { after, before = Number.MAX_SAFE_INTEGER } = filter;
  let cursor: Cursor = after === undefined ? { before } : { after };
  for (let size = 1; ; size = Math.min(size * 4, LARGEST_PAGE)) {
    const page: Summary[] = await store.read(async (reader) => {
      const summaries: Summary[] = [];
      for (const opening of await reader.openings(cursor, fragments, size)) {
        summaries.push({ ...summarize(await historyOf(reader, opening.decision_id)), seq: opening.seq });
      }
      return summaries;
    });
    yield* page.filter((summary) => matches(filter, summary));
    const last = page[size - 1];
    if (!last) return;
    cursor = after === undefined ? { before: last.seq } : { after: last.seq };
  }
}

/** Text that a matching decision's first event must hold. It spares work; `matches` decides. */
function fragmentsOf({ source, project_id, session_sha256, effect }: DecisionFilter): string[] {
  const members = Object.entries({ source: source && SOURCES[source], project_id, session_sha256 });
  return [
    ...members.flatMap(([key, value]) => (value ? [`"${key}":${canonical(value)}`] : [])),
    ...(effect?.split('*').filter(Boolean) ?? []),
  ];
}

function matches(filter: DecisionFilter, summary: Summary): boolean {
  const { tool, effect, since, until } = filter;
  const exact = ['source', 'project_id', 'session_sha256', 'verdict', 'state'] as const;
  return (
    summary.seq < (filter.before ?? Number.POSITIVE_INFINITY) &&
    exact.every((key) => filter[key] === undefined || filter[key] === summary[key]) &&
    (tool === undefined || listsTool([tool], summary.tool ?? '')) &&
    (effect === undefined || summary.effects.some((name) => matchesWildcard(effect, name))) &&
    (since === undefined || new Date(summary.seen_at) >= since) &&
    (until === undefined || new Date(summary.seen_at) < until)
  );
}
