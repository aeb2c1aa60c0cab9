import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { Failure } from '../base/failure.ts';
import { createOnce } from '../base/files.ts';
import { KeyFile } from '../core/key-file.ts';
import { SigningKey } from '../evidence/keys.ts';

/**
 * One key on disk for many chains. They pass to a new key one at a time, so during a rotation both keys sign,
 * and only `promote` drops the old one.
 */
export class SigningKeys extends KeyFile {
  readonly #path: string;
  readonly #nextPath: string;
  readonly #next: KeyFile;

  constructor(folder: string) {
    const path = join(folder, 'signing-key.pem');
    super(path);
    this.#path = path;
    this.#nextPath = `${path}.next`;
    this.#next = new KeyFile(this.#nextPath);
  }

  /** For a new Core only. Of replicas that race on one folder, all get the same key. */
  create(): void {
    createOnce(this.#path, SigningKey.generatePem());
  }

  /** A chain that starts during a rotation starts on the new key, so it cannot be left behind. */
  override continuing(keyId: string | undefined): SigningKey {
    const key = keyId === undefined ? (this.pending() ?? this.held()) : this.held(keyId);
    if (key && (keyId === undefined || key.publicKey.id === keyId)) return key;
    throw notShared(
      `The signing key ${this.#path} ${key ? `is not ${keyId}, which signs this database` : 'is missing or cannot be read'}`,
    );
  }

  /** The new key of a rotation that has begun and not ended. */
  pending(): SigningKey | undefined {
    return this.#next.held();
  }

  /** Never replaces a pending key: some chains may have passed to it. */
  override prepareNext(): SigningKey {
    return new SigningKey(createOnce(this.#nextPath, SigningKey.generatePem()));
  }

  /** Only once every chain has passed to the pending key. */
  promote(): void {
    renameSync(this.#nextPath, this.#path);
  }
}

export function notShared(problem: string): Failure {
  return new Failure(
    'key_unavailable',
    `${problem}. Every replica must share the files of one data folder: mount the first replica’s, or restore them from a backup.`,
  );
}
