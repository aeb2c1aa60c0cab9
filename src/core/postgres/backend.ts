/** A team's ledger in PostgreSQL, which any number of replicas may share. */
import { uptimeMs } from '../../base/clock.ts';
import { Failure } from '../../base/failure.ts';
import type { Backend, Store, StoredRecord } from '../store.ts';
import { Database, PATIENCE_MS } from './database.ts';
import { postgresReader, RECORDS, sought } from './reader.ts';
import { writing } from './writer.ts';

/** Connects, and creates or updates the tables. */
export async function postgresBackend(url: string): Promise<Backend> {
  const database = new Database(url);
  try {
    await database.migrate();
  } catch (error) {
    await database.close();
    throw error;
  }
  const stores = new Map<string, Store>();
  return {
    store(workspace) {
      const store = stores.get(workspace) ?? postgresStore(database, workspace);
      stores.set(workspace, store);
      return store;
    },
    findRecords: (kind, id) =>
      id === undefined
        ? database.query<StoredRecord>(`${RECORDS} WHERE kind = $1`, [kind])
        : database.query<StoredRecord>(`${RECORDS} WHERE kind = $1 AND id = $2`, [kind, sought(id)]),
    close: () => database.close(),
  };
}

/** Writes queue here, which keeps their order and stops one workspace from taking every connection. */
function postgresStore(database: Database, workspace: string): Store {
  let queue: Promise<unknown> = Promise.resolve();
  return {
    workspace,
    read: (work) => database.read((query) => work(postgresReader(query, workspace))),
    write(work, keys = []) {
      const giveUpAt = uptimeMs() + PATIENCE_MS;
      const turn = queue.then(() => {
        if (uptimeMs() > giveUpAt)
          throw new Failure('ledger_locked', `${database.name} is too slow for the writes that wait. Check its load.`);
        return database.write(workspace, (query) => writing(query, workspace, keys, work));
      });
      queue = turn.catch(() => {});
      return turn;
    },
  };
}
