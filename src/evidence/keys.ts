import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, sign, verify } from 'node:crypto';
import { sha256 } from './hash.ts';

export const SIGNATURE_ALGORITHM = 'Ed25519';

export class PublicKey {
  readonly id: string;
  readonly raw: Buffer;
  readonly #key: KeyObject;

  constructor(key: KeyObject) {
    if (key.asymmetricKeyType !== 'ed25519') throw new TypeError('it is not an Ed25519 key');
    this.#key = key;
    this.raw = Buffer.from(key.export({ format: 'jwk' }).x ?? '', 'base64url');
    this.id = `ed25519:${sha256(this.raw).slice(0, 16)}`;
  }

  static fromPem(pem: string): PublicKey {
    return new PublicKey(createPublicKey(pem));
  }

  static fromBase64(raw: string): PublicKey {
    const x = Buffer.from(raw, 'base64').toString('base64url');
    return new PublicKey(createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } }));
  }

  get base64(): string {
    return this.raw.toString('base64');
  }

  get pem(): string {
    return this.#key.export({ format: 'pem', type: 'spki' }).toString();
  }

  verifies(message: Uint8Array, signature: string): boolean {
    return verify(null, message, this.#key, signatureBytes(signature));
  }

  /** On Node's thread pool, so that many checks at once use every core. */
  verifiesInPool(message: Uint8Array, signature: string): Promise<boolean> {
    return new Promise((resolve) => {
      verify(null, message, this.#key, signatureBytes(signature), (error, valid) => resolve(!error && valid));
    });
  }
}

/** Empty unless it is standard padded base64, so that a signature has one spelling. */
function signatureBytes(signature: string): Buffer {
  const bytes = Buffer.from(signature, 'base64');
  return bytes.toString('base64') === signature ? bytes : Buffer.alloc(0);
}

export class SigningKey {
  readonly publicKey: PublicKey;
  readonly #key: KeyObject;

  constructor(pem: string | Buffer) {
    this.#key = createPrivateKey(pem);
    this.publicKey = new PublicKey(createPublicKey(this.#key));
  }

  static generatePem(): string {
    return generateKeyPairSync('ed25519').privateKey.export({ format: 'pem', type: 'pkcs8' }).toString();
  }

  sign(message: Uint8Array): string {
    return sign(null, message, this.#key).toString('base64');
  }
}
