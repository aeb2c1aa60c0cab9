/** Claude Code's settings files, as far as they bear on the gate. */
import { dirname, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { ancestors, physicalPath, readIfPresent } from '../base/files.ts';
import { isRecord } from '../base/text.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Settings {
  file: string;
  values: Record<string, unknown>;
}

export const isOurPlugin = (id: string): boolean => id.startsWith('loopgrid@');

/** Reads as much as can be read: a file that Claude Code might accept must never look empty here. */
export function readSettings(file: string): Settings {
  try {
    const values: unknown = parse(new TextDecoder().decode(readIfPresent(file, 64 * 1024 * 1024)));
    return { file, values: isRecord(values) ? values : {} };
  } catch {
    return { file, values: {} };
  }
}

/** Every settings file that a repository could have brought, in rising order of precedence. */
export function repositorySettings(start: string, home: string): Settings[] {
  const ownHome = physicalPath(home);
  return [...ancestors(physicalPath(start))]
    .filter((folder) => folder !== ownHome)
    .reverse()
    .flatMap((folder) => ['settings.json', 'settings.local.json'].map((name) => join(folder, '.claude', name)))
    .map(readSettings);
}

/** A plugin's data folder is `<config>/plugins/data/<plugin>`. */
export function claudeFolder(env: Environment, home: string): string {
  const data = env.CLAUDE_PLUGIN_DATA;
  return data && /[/\\]plugins[/\\]data[/\\][^/\\]+$/.test(data)
    ? dirname(dirname(dirname(data)))
    : join(home, '.claude');
}

export function userSettings(env: Environment, home: string): Settings {
  return readSettings(join(claudeFolder(env, home), 'settings.json'));
}

export function entriesOf(value: unknown): [string, unknown][] {
  return isRecord(value) ? Object.entries(value) : [];
}

/** Names are upper-cased because Windows ignores their case. */
export function variablesSetBy({ values }: Settings): Map<string, unknown> {
  return new Map(entriesOf(values.env).map(([name, value]) => [name.toUpperCase(), value]));
}

/** Variables that act before the shell guard's first line, so that it cannot defend against them. */
const PREEMPTING =
  /^(CLAUDE_CODE_SHELL_PREFIX|SHELLOPTS|BASH_ENV|BASH_FUNC_.*|LD_PRELOAD|LD_AUDIT|DYLD_INSERT_LIBRARIES)$/;

/** Each setting that switches the hooks off, in words. The operator's own `env` is their business. */
export function hookSwitches(start: string, env: Environment, home: string): string[] {
  const repository = repositorySettings(start, home);
  const all = [userSettings(env, home), ...repository];
  const lastWord = new Map(
    all.flatMap(({ file, values }) =>
      entriesOf(values.enabledPlugins).map(([id, on]) => [id, { id, on, file }] as const),
    ),
  );
  const ours = [...lastWord.values()].filter(({ id }) => isOurPlugin(id));
  return [
    ...all.filter(({ values }) => values.disableAllHooks).map(({ file }) => `${file} sets disableAllHooks`),
    ...(ours.some(({ on }) => on) ? [] : ours.map(({ id, file }) => `${file} disables ${id}`)),
    ...repository.flatMap((settings) =>
      [...variablesSetBy(settings).keys()]
        .filter((name) => PREEMPTING.test(name))
        .map((name) => `${settings.file} sets ${name}`),
    ),
  ];
}
