import { type Environment, repositorySettings, type Settings, userSettings } from './claude-settings.ts';

const DEFAULT_DAYS = 30;

function daysIn({ values: { cleanupPeriodDays: days } }: Settings): number | undefined {
  return typeof days === 'number' && days >= 1 ? days : undefined;
}

/**
 * How long Claude Code keeps a transcript. The shorter of the user's and the project's period is the one to count on,
 * since sessions in other projects clean up under the user's.
 */
export function transcriptDays(start: string, env: Environment, home: string): number {
  const own = daysIn(userSettings(env, home)) ?? DEFAULT_DAYS;
  const project = repositorySettings(start, home)
    .map(daysIn)
    .findLast((days) => days !== undefined);
  return Math.min(own, project ?? own);
}
