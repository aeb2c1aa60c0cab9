/**
 * What a hook may have seen, given what a transcript holds. These are guesses, and safe ones: a value counts only if
 * it opens the commitment.
 */
import { resolve } from 'node:path';
import { isRecord } from '../base/text.ts';
import type { TranscriptRecord } from './transcript.ts';

type Block = Record<string, unknown>;

export function* inputCandidates({ cwd }: TranscriptRecord, { input }: Block): Generator<unknown> {
  yield input;
  if (isRecord(input) && typeof input.file_path === 'string' && typeof cwd === 'string')
    yield { ...input, file_path: resolve(cwd, input.file_path) };
}

export function* resultCandidates({ toolUseResult }: TranscriptRecord, { content }: Block): Generator<unknown> {
  yield toolUseResult;
  yield content;
}
