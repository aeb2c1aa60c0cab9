/** Lifecycle hooks, as commands run them. */
import { Failure } from '../base/failure.ts';
import type { Summary } from '../evidence/summary.ts';
import type { Setting } from '../lifecycle/chain.ts';
import { changeOf, factsOf, hooksReport } from '../lifecycle/facts.ts';
import { loadLifecycle } from '../lifecycle/load.ts';
import { here, local, osUser } from './context.ts';
import { note } from './output.ts';

/** Undefined if none is declared. Fails, naming each entry, if any cannot be loaded. */
export async function loadedHooks(): Promise<Setting | undefined> {
  const activation = here();
  if (activation.configFailure?.code === 'config_unreadable') throw activation.configFailure;
  if (activation.hooks.length === 0) return undefined;
  const { loadAll, settingOf } = await loadLifecycle();
  const setting = settingOf(activation, process.env, local.paths);
  const { problems } = await loadAll(setting);
  if (problems.length > 0) throw new Failure('hook_unloadable', problems.join('\n'));
  return setting;
}

/** After a person's review or finding, which stands whatever the hooks do. */
export async function tellHooks(summary: Summary): Promise<void> {
  const activation = here();
  const change = changeOf(summary);
  if (activation.hooks.length === 0 || !change) return;
  const { runChain, settingOf } = await loadLifecycle();
  const facts = { ...factsOf(summary, osUser()), ...change };
  const { records, problems } = await runChain(settingOf(activation, process.env, local.paths), 'state_changed', facts);
  for (const problem of problems) note(`Warning: ${problem}`);
  if (records.length === 0) return;
  const report = hooksReport('state_changed', records, facts, summary.tool_use_sha256);
  await local.record({ report, commitments: [], core: activation.core?.settings });
}
