/** The life of a server process, from opening the Core to the signal that ends it. */
import { VERSION } from '../base/package.ts';
import { type Location, startTeam } from '../team/open.ts';
import { createApp } from './app.ts';
import { type Binding, Listener } from './listener.ts';
import { log, logOutage } from './log.ts';

export interface ServeOptions extends Binding {
  location: Location;
  /** Owns the first admin key. */
  operator: string;
  onAdminKey(secret: string): void;
}

/** Resolves once the server has stopped. */
export async function serve(options: ServeOptions): Promise<void> {
  const listener = new Listener(options);
  const team = await startTeam(options.location, options.operator, options.onAdminKey);
  try {
    const stopped = stopSignal();
    const url = await listener.listen(createApp(team, logOutage));
    log('info', 'listening', { url, version: VERSION, store: options.location.databaseUrl ? 'postgresql' : 'sqlite' });
    log('info', 'stopping', { signal: await stopped });
    await listener.close();
  } finally {
    await team.backend.close();
  }
  log('info', 'stopped');
}

/** A second signal ends the process at once. */
function stopSignal(): Promise<string> {
  return new Promise((resolve) => {
    const stop = (signal: string): void => {
      process.off('SIGTERM', stop).off('SIGINT', stop);
      resolve(signal);
    };
    process.on('SIGTERM', stop).on('SIGINT', stop);
  });
}
