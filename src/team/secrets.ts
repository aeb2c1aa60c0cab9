/** The data folder's secrets other than the signing key. The database keeps their hashes, to know its own. */

import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { createOnce, readIfPresent } from '../base/files.ts';
import { sha256 } from '../evidence/hash.ts';
import { notShared } from './signing-keys.ts';
import { HOME, type Team } from './team.ts';
import { VAULT_KEY_FILE } from './vault.ts';

/** Files of 32 random bytes. */
const SECRET_FILES = [VAULT_KEY_FILE];
const SECRET_HASH = 'secret_hash';

/** Makes each at the first start. A replica that made its own would write what no other can read. */
export async function checkSecrets(team: Team): Promise<void> {
  const { store } = team.workspace(HOME);
  for (const name of SECRET_FILES) {
    const path = join(team.folder, name);
    const expected =
      (await store.read((reader) => reader.record(SECRET_HASH, name))) ??
      (await store.write(async (writer) => {
        const hash = (await writer.record(SECRET_HASH, name)) ?? sha256(createOnce(path, randomBytes(32)));
        await writer.keepRecord(SECRET_HASH, name, hash);
        return hash;
      }));
    const held = readIfPresent(path);
    if (!held || sha256(held) !== expected)
      throw notShared(`The secret ${path} is ${held ? 'not this database’s' : 'missing'}`);
  }
}
