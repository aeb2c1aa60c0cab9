/** The plugin's registration, through Claude Code's own command. */
import { spawnSync } from 'node:child_process';
import { errorCode, errorMessage, Failure } from '../base/failure.ts';
import { PACKAGE_ROOT } from '../base/package.ts';
import { isOurPlugin } from '../config/claude-settings.ts';

const MARKETPLACE = 'loopgrid';
const PLUGIN = `loopgrid@${MARKETPLACE}`;

export interface InstalledPlugin {
  id: string;
  version: string;
  enabled: boolean;
  scope: string;
  /** The folder that Claude Code runs it from. */
  root: string;
  /** Why Claude Code cannot load it, as when its folder has moved. It still counts as enabled, but no hook runs. */
  errors?: string[];
}

export class ClaudeMissing extends Failure {
  constructor() {
    super('not_found', 'There is no `claude` on PATH. Install Claude Code, then run `loopgrid install`.');
  }
}

function claude(...args: string[]): string {
  const { error, status, stdout, stderr } = spawnSync('claude', args, {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: 300_000,
  });
  if (errorCode(error) === 'ENOENT') throw new ClaudeMissing();
  if (status === 0) return stdout;
  throw new Failure(
    'refused',
    `\`claude ${args.join(' ')}\` failed: ${error ? errorMessage(error) : `${stderr}${stdout}`.trim()}`,
  );
}

export function claudeVersion(): string {
  return claude('--version').trim().split(' ')[0] ?? '';
}

export function installedPlugin(): InstalledPlugin | undefined {
  const plugins: (InstalledPlugin & { installPath: string; readFromFolder?: string })[] = JSON.parse(
    claude('plugin', 'list', '--json'),
  );
  const ours = plugins.filter(({ id }) => isOurPlugin(id));
  const plugin = ours.find(({ enabled }) => enabled) ?? ours[0];
  return plugin && { ...plugin, root: plugin.readFromFolder ?? plugin.installPath };
}

function ourMarketplace(): { source: string; path?: string } | undefined {
  const marketplaces: { name: string; source: string; path?: string }[] = JSON.parse(
    claude('plugin', 'marketplace', 'list', '--json'),
  );
  return marketplaces.find(({ name }) => name === MARKETPLACE);
}

/** Registers this copy of the package. One that came from a git marketplace is left to be updated from there. */
export function installPlugin(): void {
  const marketplace = ourMarketplace();
  const moved = marketplace?.source === 'directory' && marketplace.path !== PACKAGE_ROOT;
  if (moved) claude('plugin', 'marketplace', 'remove', MARKETPLACE);
  if (moved || !marketplace) claude('plugin', 'marketplace', 'add', PACKAGE_ROOT);
  if (!installedPlugin()) claude('plugin', 'install', PLUGIN);
  const plugin = installedPlugin();
  if (plugin && !plugin.enabled) claude('plugin', 'enable', plugin.id);
  requireLoadable(installedPlugin());
}

export function requireLoadable(plugin: InstalledPlugin | undefined): void {
  if (!plugin?.errors?.length) return;
  throw new Failure(
    'refused',
    `Claude Code cannot load the plugin (${plugin.errors.join('; ')}). Run \`loopgrid uninstall\`, then install it again.`,
  );
}

/** Whether there was anything to remove. */
export function uninstallPlugin(): boolean {
  const plugin = installedPlugin();
  if (plugin) claude('plugin', 'uninstall', plugin.id, '--scope', plugin.scope);
  const marketplace = ourMarketplace();
  if (marketplace) claude('plugin', 'marketplace', 'remove', MARKETPLACE);
  return Boolean(plugin || marketplace);
}
