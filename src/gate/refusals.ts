import { identify } from './call.ts';
import type { Local } from './local.ts';
import { blocksOf, recordsIn, transcriptFiles, wasRefused } from './transcript.ts';

/** No hook fires when Claude Code or the user refuses a call, so the transcript closes those as `not_run`. */
export async function settleRefusals(local: Local, transcript: string): Promise<number> {
  let settled = 0;
  for (const file of transcriptFiles(transcript)) {
    for await (const record of recordsIn(file, '"is_error"')) {
      if (!wasRefused(record)) continue;
      for (const { tool_use_id } of blocksOf(record, 'tool_result')) {
        const { call_key } = identify(String(record.sessionId).toWellFormed(), String(tool_use_id).toWellFormed());
        const summary = (await local.core.callDecision(call_key))?.summary;
        if (summary?.state !== 'outcome_unknown') continue;
        // An `ask` that a person turned down needs no review. One that nobody could answer still may.
        const answered = summary.verdict === 'confirmation_required' && record.toolDenialByPerson === true;
        await local.core.recordFinding(
          summary.decision_id,
          { finding: 'not_run', found_by: 'transcript', ...(answered && { answered }) },
          'claude-code',
        );
        settled++;
      }
    }
  }
  return settled;
}
