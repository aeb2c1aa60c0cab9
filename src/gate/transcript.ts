/** Claude Code's transcripts. Their format is not documented: docs/claude-code.md lists what is relied on. */
import { createReadStream, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isFile } from '../base/files.ts';
import { isRecord } from '../base/text.ts';

export type TranscriptRecord = Record<string, unknown>;

/** A session's transcript and those of its subagents, as far as they still exist. */
export function transcriptFiles(main: string): string[] {
  const folder = join(main.replace(/\.jsonl$/, ''), 'subagents');
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  return [main, ...names.filter((name) => name.endsWith('.jsonl')).map((name) => join(folder, name))].filter(isFile);
}

/** The records whose line holds `needle`. A line that is torn, as the last one may be, goes to `onTorn`. */
export async function* recordsIn(file: string, needle: string, onTorn?: () => void): AsyncGenerator<TranscriptRecord> {
  for await (const line of linesOf(file)) {
    if (!line.includes(needle)) continue;
    let record: unknown;
    try {
      record = JSON.parse(new TextDecoder().decode(line));
    } catch {
      onTorn?.();
    }
    if (isRecord(record)) yield record;
  }
}

/** Splits on LF alone: other line separators are legal inside a JSON string. */
async function* linesOf(file: string): AsyncGenerator<Buffer> {
  let pending: Buffer[] = [];
  for await (const chunk of createReadStream(file, { highWaterMark: 1 << 20 }) as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
      yield Buffer.concat([...pending, chunk.subarray(start, end)]);
      pending = [];
      start = end + 1;
    }
    pending.push(chunk.subarray(start));
  }
  yield Buffer.concat(pending);
}

export function blocksOf(record: TranscriptRecord, type: 'tool_use' | 'tool_result'): Record<string, unknown>[] {
  const content = isRecord(record.message) ? record.message.content : undefined;
  if (record.type !== (type === 'tool_use' ? 'assistant' : 'user') || !Array.isArray(content)) return [];
  return content.filter((block) => isRecord(block) && block.type === type);
}

/**
 * Whether a result says that its call never started. Only Claude Code's own fields count: a tool can print a refusal's
 * words, and a call that was interrupted half way is marked as rejected too.
 */
export function wasRefused(record: TranscriptRecord): boolean {
  if (record.toolCallEnded === 'stopped_during_run') return false;
  const { permissionDecision } = record;
  return (
    record.toolDenialBeforeRun === true || (isRecord(permissionDecision) && permissionDecision.decision === 'reject')
  );
}
