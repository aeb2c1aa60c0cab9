import { errorMessage, Failure } from '../base/failure.ts';
import { createOnce, readIfPresent } from '../base/files.ts';
import { SigningKey } from '../evidence/keys.ts';

/** The signing key on disk, as PKCS #8 PEM. */
export class KeyFile {
  readonly #path: string;
  #loaded: SigningKey | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  existing(): SigningKey | undefined {
    this.#loaded ??= this.#parse(readIfPresent(this.#path));
    return this.#loaded;
  }

  /**
   * The key that continues a chain whose last event `keyId` signed. A key is made only for an empty chain:
   * a new one in the middle would look like a forgery.
   */
  continuing(keyId: string | undefined): SigningKey {
    if (keyId !== undefined && this.#loaded?.publicKey.id !== keyId) this.#loaded = undefined;
    if (keyId === undefined && !this.existing()) createOnce(this.#path, SigningKey.generatePem());
    const key = this.existing();
    if (key && (keyId === undefined || key.publicKey.id === keyId)) return key;
    throw this.#unavailable(key ? `is not ${keyId}, which signed the ledger` : 'is missing');
  }

  #parse(pem: Buffer | undefined): SigningKey | undefined {
    try {
      return pem && new SigningKey(pem);
    } catch (error) {
      throw this.#unavailable(`cannot be read (${errorMessage(error)})`);
    }
  }

  #unavailable(problem: string): Failure {
    return new Failure('key_unavailable', `The signing key ${this.#path} ${problem}. Restore it from a backup.`);
  }
}
