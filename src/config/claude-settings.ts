/** Claude Code's settings files, as far as they bear on the gate. */
import { basename, dirname, join } from 'node:path';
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
    const bytes = readIfPresent(file, 64 * 1024 * 1024);
    const utf16 = bytes?.[0] === 0xff && bytes[1] === 0xfe;
    const values = bytes && parseLeniently(new TextDecoder(utf16 ? 'utf-16le' : 'utf-8').decode(bytes));
    return { file, values: isRecord(values) ? values : {} };
  } catch {
    return { file, values: {} };
  }
}

/** The strict parser comes first, because the lenient one overflows the stack on deep nesting. */
function parseLeniently(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return parse(text);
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

/** Names are upper-cased because Windows ignores their case, and end at a `=` as they would in an environment. */
export function variablesSetBy({ values }: Settings): Map<string, unknown> {
  return new Map(entriesOf(values.env).map(([name, value]) => [name.replace(/=.*/s, '').toUpperCase(), value]));
}

/** Variables that act before the shell guard's first line, so that it cannot defend against them. */
const PREEMPTING =
  /^(CLAUDE_CODE_SHELL_PREFIX|SHELLOPTS|BASH_ENV|BASH_FUNC_.*|LD_PRELOAD|LD_AUDIT|DYLD_INSERT_LIBRARIES)$/;

/** Each setting that switches the hooks off, in words. The operator's own `env` is their business. */
export function hookSwitches(start: string, env: Environment, home: string): string[] {
  const repository = repositorySettings(start, home);
  const all = [userSettings(env, home), ...repository];
  return [
    ...all.filter(({ values }) => values.disableAllHooks).map(({ file }) => `${file} sets disableAllHooks`),
    ...pluginSwitches(all, env),
    ...repository.flatMap((settings) =>
      [...variablesSetBy(settings).keys()]
        .filter((name) => PREEMPTING.test(name))
        .map((name) => `${settings.file} sets ${name}`),
    ),
  ];
}

/**
 * The settings that disable this plugin. Several marketplaces may offer it, so a hook asks only about the copy that is
 * running, which its data folder names: enabling a namesake must not pass for leaving that one on.
 */
function pluginSwitches(all: readonly Settings[], env: Environment): string[] {
  const lastWord = new Map(
    all.flatMap(({ file, values }) =>
      entriesOf(values.enabledPlugins).map(([id, on]) => [id, { id, on, file }] as const),
    ),
  );
  const ours = [...lastWord.values()].filter(({ id }) => isOurPlugin(id));
  const running = ours.filter(({ id }) => id.replace(/[^\w-]/g, '-') === basename(env.CLAUDE_PLUGIN_DATA ?? ''));
  if (running.length === 0 && ours.some(({ on }) => on)) return [];
  return (running.length > 0 ? running : ours).filter(({ on }) => !on).map(({ id, file }) => `${file} disables ${id}`);
}
