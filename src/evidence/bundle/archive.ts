/** A ZIP from a stranger. Nothing is extracted, and nothing is inflated before the stated sizes pass the limits. */
import { statSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { type Entry, fromBufferPromise, openPromise, type ZipFile } from 'yauzl';
import { errorMessage, Failure } from '../../base/failure.ts';
import { isRecord } from '../../base/text.ts';
import { BundleFault } from './fault.ts';
import { MAX_ENTRIES, MIB, maxInflatedBytes } from './format.ts';

/** With these, yauzl refuses names that escape, and stops an entry that inflates past its stated size. */
const STRICT = { autoClose: false, strictFileNames: true, validateEntrySizes: true };

export class Archive {
  readonly #zip: ZipFile;
  readonly #entries = new Map<string, Entry>();
  readonly #streams: Readable[] = [];

  private constructor(zip: ZipFile) {
    this.#zip = zip;
  }

  /** `source` is a path, or the ZIP's bytes. */
  static async read<Result>(source: string | Uint8Array, work: (archive: Archive) => Promise<Result>): Promise<Result> {
    const archive = new Archive(await openZip(source));
    try {
      await archive.#list().catch(blame('The ZIP is damaged, or has an entry name that escapes it'));
      return await work(archive);
    } finally {
      for (const stream of archive.#streams) stream.destroy();
      archive.#zip.close();
    }
  }

  get names(): string[] {
    return [...this.#entries.keys()];
  }

  async *chunks(name: string): AsyncGenerator<Buffer> {
    const entry = this.#entries.get(name);
    if (!entry) throw new BundleFault('malformed', `The bundle has no ${name}.`);
    try {
      const stream = await this.#zip.openReadStreamPromise(entry);
      this.#streams.push(stream);
      yield* stream;
    } catch (error) {
      blame(`${name} cannot be inflated as the ZIP states it`)(error);
    }
  }

  async #list(): Promise<void> {
    if (this.#zip.entryCount > MAX_ENTRIES) {
      throw new BundleFault('limit_exceeded', `The ZIP has more than ${MAX_ENTRIES} entries.`);
    }
    const limit = maxInflatedBytes(this.#zip.fileSize);
    let inflated = 0;
    for await (const entry of this.#zip.eachEntry()) {
      const name = entry.fileName;
      // In each of these cases another program could extract something other than what was checked.
      if (this.names.some((known) => known.toLowerCase() === name.toLowerCase())) {
        throw new BundleFault('malformed', `The ZIP has a duplicate entry ${name}.`);
      }
      const local = await this.#zip.readLocalFileHeaderPromise(entry);
      if (!local.fileName.equals(Buffer.from(name)) || local.compressionMethod !== entry.compressionMethod) {
        throw new BundleFault('malformed', `The ZIP's two headers for ${name} disagree.`);
      }
      inflated += entry.uncompressedSize;
      if (inflated > limit) {
        const stated = `${Math.floor(limit / MIB)} MiB`;
        throw new BundleFault('limit_exceeded', `The ZIP inflates past ${stated}, the limit for one of its size.`);
      }
      this.#entries.set(name, entry);
    }
  }
}

function openZip(source: string | Uint8Array): Promise<ZipFile> {
  const unreadable = blame('The file is truncated, or is no ZIP');
  if (typeof source !== 'string') {
    return fromBufferPromise(Buffer.from(source.buffer, source.byteOffset, source.length), STRICT).catch(unreadable);
  }
  const stat = statSync(source, { throwIfNoEntry: false });
  if (!stat) throw new Failure('not_found', `There is no file ${source}.`);
  if (!stat.isFile()) throw new Failure('bad_input', `${source} is not a regular file. Give the bundle's ZIP.`);
  return openPromise(source, STRICT).catch(unreadable);
}

/** A system error, such as EACCES, says nothing against the bundle. */
function blame(problem: string): (error: unknown) => never {
  return (error) => {
    if (error instanceof BundleFault || (isRecord(error) && error.syscall)) throw error;
    throw new BundleFault('malformed', `${problem} (${errorMessage(error).replace(/\.$/, '')}).`);
  };
}
