import { join } from 'node:path';
import { visible } from '../base/text.ts';
import type { Activation } from '../config/activation.ts';
import { MARKER } from '../config/paths.ts';
import { afterCall } from './after-call.ts';
import { beforeCall } from './before-call.ts';
import { Hook, type HookEvent, type HookName, noticeFolder } from './hook.ts';
import type { Local } from './local.ts';
import { forgetNotices, isNews } from './notices.ts';
import { deny, type Outcome, SILENT, tellBoth, tellUser } from './outcome.ts';
import { endSession, startSession } from './session.ts';
import { changeSettings, switchesIn } from './settings-change.ts';

const HANDLERS: Record<HookName, (hook: Hook) => Promise<Outcome>> = {
  pre: beforeCall,
  post: afterCall,
  failure: afterCall,
  'session-start': startSession,
  'session-end': endSession,
  'config-change': changeSettings,
};

/** The gate: from one hook event to its answer. Input is read, and the ledger opened, only for a governed project. */
export async function gate(event: HookEvent, activation: Activation, local: Local): Promise<Outcome> {
  if (event.name === 'session-start') forgetNotices(noticeFolder(event, local), [activation.project.root]);
  switch (activation.status) {
    case 'governed':
      return HANDLERS[event.name](new Hook(event, activation, local));
    case 'marker_missing':
      return withoutMarker(event, activation, local);
    case 'inactive': {
      const doubts = [...activation.warnings, ...(activation.configFailure ? [activation.configFailure.message] : [])];
      // A settings change can void consent that only a variable gave, in the middle of a session.
      if (!['session-start', 'config-change'].includes(event.name) || doubts.length === 0) return SILENT;
      return tellUser(visible(`this project is not governed. ${doubts.join(' ')}`));
    }
  }
}

/** A declared project is never dropped in silence. */
function withoutMarker(event: HookEvent, { project, mode, start }: Activation, local: Local): Outcome {
  const consequence = mode === 'enforce' ? 'every call is denied' : 'nothing is being recorded';
  const message = visible(
    `${join(project.root, MARKER)} has gone, so ${consequence}. In a terminal there, run \`loopgrid enable ${mode}\` or \`loopgrid disable\`.`,
  );
  if (event.name === 'session-start') return tellBoth('SessionStart', message, message);
  if (event.name === 'config-change' && mode === 'enforce') return switchesIn(start, event, local.paths.home);
  if (event.name !== 'pre') return SILENT;
  if (mode === 'enforce') return deny(message);
  return isNews(noticeFolder(event, local), project.root, 'marker') ? tellUser(message) : SILENT;
}
