import { errorMessage, Failure } from '../base/failure.ts';
import { createOnce, readIfPresent } from '../base/files.ts';
import { SigningKey } from '../evidence/keys.ts';

/** The signing key on disk, as PKCS #8 PEM. */
export class KeyFile {
  readonly #path: string;
  #loaded: { pem: Buffer; key: SigningKey } | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  /** Read each time: a long-lived process must not sign with a key that is no longer on disk. */
  existing(): SigningKey | undefined {
    const pem = readIfPresent(this.#path);
    if (!pem) return undefined;
    if (!this.#loaded?.pem.equals(pem)) this.#loaded = { pem, key: this.#parse(pem) };
    return this.#loaded.key;
  }

  /**
   * The key that continues a chain whose last event `keyId` signed. A key is made only for an empty chain:
   * a new one in the middle would look like a forgery.
   */
  continuing(keyId: string | undefined): SigningKey {
    if (keyId === undefined && !this.existing()) createOnce(this.#path, SigningKey.generatePem());
    const key = this.existing();
    if (key && (keyId === undefined || key.publicKey.id === keyId)) return key;
    throw this.#unavailable(key ? `is not ${keyId}, which signed the ledger` : 'is missing');
  }

  #parse(pem: Buffer): SigningKey {
    try {
      return new SigningKey(pem);
    } catch (error) {
      throw this.#unavailable(`cannot be read (${errorMessage(error)})`);
    }
  }

  #unavailable(problem: string): Failure {
    return new Failure('key_unavailable', `The signing key ${this.#path} ${problem}. Restore it from a backup.`);
  }
}
