import { createRequire } from 'node:module';
import { join } from 'node:path';
import type Sqlite from 'better-sqlite3';
import { errorMessage, Failure } from '../../base/failure.ts';
import { PACKAGE_ROOT } from '../../base/package.ts';

let loaded: typeof Sqlite | undefined;

/** Version 13 ships its binaries but crashes Node 20, so the choice is made before either is loaded. */
export function loadSqlite(): typeof Sqlite {
  if (loaded) return loaded;
  const node20 = Number.parseInt(process.versions.node, 10) < 22;
  try {
    const driver: typeof Sqlite = createRequire(join(PACKAGE_ROOT, 'package.json'))(
      node20 ? 'better-sqlite3-node20' : 'better-sqlite3',
    );
    new driver(':memory:').close(); // The binary loads with the first database.
    loaded = driver;
    return driver;
  } catch (error) {
    const cause = errorMessage(error).split('\n')[0];
    const fix = node20 ? 'Install Node 22 or later, or run `npm rebuild`' : 'Run `npm install`';
    throw new Failure(
      'sqlite_unavailable',
      `SQLite cannot load under Node ${process.versions.node} (${cause}). ${fix} in ${PACKAGE_ROOT}.`,
      error,
    );
  }
}
