/** The service keys that `connect` keeps, and the one origin to which each key may be sent. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Failure } from '../base/failure.ts';
import { createOnce, readIfPresent, replaceFile } from '../base/files.ts';
import { type CoreSettings, coreName } from '../config/core.ts';
import { sha256 } from '../evidence/hash.ts';

/** Where one thing that is known of a Core is kept. */
export function coreFile(folder: string, settings: CoreSettings, extension: string): string {
  return join(folder, `${sha256(coreName(settings)).slice(0, 24)}.${extension}`);
}

export class ServiceKeys {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  kept(settings: CoreSettings): string | undefined {
    return readIfPresent(coreFile(this.#folder, settings, 'key'))?.toString();
  }

  /** A person's word that this key, which was checked, belongs to this Core, wherever it went before. */
  keep(settings: CoreSettings, key: string): void {
    replaceFile(this.#about(key, 'origin'), settings.url);
    this.markChecked(settings, key);
    replaceFile(coreFile(this.#folder, settings, 'key'), key);
  }

  forget(settings: CoreSettings): void {
    rmSync(coreFile(this.#folder, settings, 'key'), { force: true });
  }

  /** Comes before the key is sent, so that whoever changes only the URL does not receive it. */
  bind({ url }: CoreSettings, key: string): void {
    const file = this.#about(key, 'origin');
    const origin = (readIfPresent(file) ?? createOnce(file, url)).toString();
    if (origin === url) return;
    throw new Failure(
      'core_unavailable',
      `The service key was first used with ${origin}, so it was not sent to ${url}. If the Core has moved, run \`loopgrid connect ${url} --key-stdin\`.`,
    );
  }

  isChecked(settings: CoreSettings, key: string): boolean {
    return readIfPresent(this.#about(key, 'checked'))?.toString() === coreName(settings);
  }

  markChecked(settings: CoreSettings, key: string): void {
    replaceFile(this.#about(key, 'checked'), coreName(settings));
  }

  #about(key: string, extension: string): string {
    return join(this.#folder, `key-${sha256(key).slice(0, 32)}.${extension}`);
  }
}
