/** `npm run bench [-- section ...]`. Every section works in scratch homes and prints a Markdown table. */
import { availableParallelism, cpus } from 'node:os';
import { benchConsole } from './console.ts';
import { benchEffects } from './effects.ts';
import { benchHooks } from './hooks.ts';
import { benchHost } from './host.ts';
import { benchLedger } from './ledger.ts';
import { benchResident } from './resident.ts';
import { benchServer } from './server.ts';

const SECTIONS = {
  host: benchHost,
  hooks: benchHooks,
  effects: benchEffects,
  ledger: benchLedger,
  resident: benchResident,
  server: benchServer,
  console: benchConsole,
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS);
const unknown = chosen.filter((name) => !(name in SECTIONS));
if (unknown.length > 0)
  throw new Error(`No section ${unknown.join(', ')}. There are: ${Object.keys(SECTIONS).join(', ')}.`);
console.log(
  `Node ${process.versions.node}, ${process.platform} ${process.arch}, ${availableParallelism()} × ${cpus()[0]?.model}`,
);
for (const name of chosen) await SECTIONS[name]();
