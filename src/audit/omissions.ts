/** What an audit could not check. */
import { errorCode } from '../base/failure.ts';

export const OMISSION_KINDS = [
  'no_transcripts',
  'transcript_missing',
  'calls_missing',
  'unreadable',
  'torn_line',
] as const;

export interface Omission {
  kind: (typeof OMISSION_KINDS)[number];
  /** A sentence that quotes nothing from a transcript. */
  message: string;
  file?: string;
  line?: number;
  session_sha256?: string;
}

/** A file that is not a transcript at all is torn on every line. */
const TORN_LINES_NAMED = 20;

export class Omissions {
  readonly #all: Omission[] = [];
  readonly #torn = new Map<string, number>();

  noTranscripts(folder: string): void {
    this.#all.push({ kind: 'no_transcripts', message: `No transcript to audit was found in ${folder}.`, file: folder });
  }

  transcriptMissing(session_sha256: string): void {
    const message = `The transcript of session ${session_sha256} was deleted, or is kept elsewhere.`;
    this.#all.push({ kind: 'transcript_missing', message, session_sha256 });
  }

  callsMissing(session_sha256: string, file: string, count: number): void {
    const message = `${file} and its subagents' transcripts lack ${count} of the session's recorded calls, so part of them is gone.`;
    this.#all.push({ kind: 'calls_missing', message, file, session_sha256 });
  }

  unreadable(file: string, error: unknown): void {
    this.#all.push({ kind: 'unreadable', message: `${file} cannot be read (${errorCode(error) || 'error'}).`, file });
  }

  torn(file: string, line: number): void {
    const count = (this.#torn.get(file) ?? 0) + 1;
    this.#torn.set(file, count);
    if (count > TORN_LINES_NAMED) return;
    const rest = count === TORN_LINES_NAMED ? ' No later line of this file is listed.' : '';
    this.#all.push({ kind: 'torn_line', message: `${file}, line ${line}, is torn.${rest}`, file, line });
  }

  /** Those that hide the most come first. */
  list(): Omission[] {
    return OMISSION_KINDS.flatMap((kind) => this.#all.filter((omission) => omission.kind === kind));
  }
}
