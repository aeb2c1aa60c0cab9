import type { Database } from '../core/sqlite/database.ts';
import type { Commitment } from '../evidence/commitment.ts';

/** What the gate keeps of a call for itself: enough to pair its hooks and to find it in the transcript. */
export interface CallRecord {
  session_sha256: string;
  tool_use_sha256: string;
  call_key: string;
  arguments_sha256: string;
  transcript: string | null;
}

export type CallIds = Pick<CallRecord, 'session_sha256' | 'tool_use_sha256'>;

/** Call records and salts. They are never sent, which is what keeps a Core or a bundle from confirming a guess. */
export class CallRecords {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Call this before the commitments are sent anywhere. A call's first record stands. */
  keep(commitments: readonly Commitment[], record?: CallRecord): Promise<void> {
    return this.#database.transact('staged', (sql) => {
      for (const commitment of commitments) {
        sql('INSERT INTO salts VALUES (:sha256, :salt) ON CONFLICT DO NOTHING').run(commitment);
      }
      if (!record) return;
      sql(
        `INSERT INTO calls VALUES (:session_sha256, :tool_use_sha256, :call_key, :arguments_sha256, :transcript)
         ON CONFLICT DO NOTHING`,
      ).run(record);
    });
  }

  /** The call's record, with the salt of its input. */
  find({ session_sha256, tool_use_sha256 }: CallIds): Promise<(CallRecord & Commitment) | undefined> {
    return this.#database.transact(
      'read',
      (sql) =>
        sql(
          `SELECT * FROM calls JOIN salts ON sha256 = arguments_sha256 WHERE session_sha256 = ? AND tool_use_sha256 = ?`,
        ).get(session_sha256, tool_use_sha256) as (CallRecord & Commitment) | undefined,
    );
  }

  commitment(sha256: string): Promise<Commitment | undefined> {
    return this.#database.transact(
      'read',
      (sql) => sql('SELECT sha256, salt FROM salts WHERE sha256 = ?').get(sha256) as Commitment | undefined,
    );
  }
}
