import { readFileSync } from 'node:fs';
import {
  type Environment,
  entriesOf,
  isOurPlugin,
  repositorySettings,
  type Settings,
  userSettings,
  variablesSetBy,
} from './claude-settings.ts';

const OPTION = 'CLAUDE_PLUGIN_OPTION_';
const VARIABLES = [
  'LOOPGRID_CLAUDE_MODE',
  'LOOPGRID_CLAUDE_TOOLS',
  'LOOPGRID_CLAUDE_POLICY_ID',
  'LOOPGRID_BASE_URL',
  'LOOPGRID_WORKSPACE',
  'LOOPGRID_EVIDENCE_DIR',
  'LOOPGRID_MAX_EVIDENCE_BYTES',
  'LOOPGRID_MCP_ALLOW_PAYLOAD_EXPORT',
  'LOOPGRID_MCP_ENABLE_REVIEW_TOOL',
  'LOOPGRID_MCP_REVIEWER_ID',
  `${OPTION}MODE`,
  `${OPTION}CORE_URL`,
  `${OPTION}WORKSPACE_ID`,
  `${OPTION}SERVICE_KEY`,
] as const;
type Variable = (typeof VARIABLES)[number];

export interface OperatorEnvironment {
  values: Partial<Record<Variable, string>>;
  /** The variables that a repository's settings tried to set. */
  ignored: Variable[];
}

/**
 * The variables that the operator set. A repository's settings can overwrite any of them, so one that they name is
 * taken from the operator's own Claude Code settings instead, else from how Claude Code was launched, or not at all.
 */
export function operatorEnvironment(env: Environment, start: string, home: string): OperatorEnvironment {
  const present = VARIABLES.filter((name) => env[name] !== undefined);
  if (present.length === 0) return { values: {}, ignored: [] };
  const fromRepository = repositorySettings(start, home).map(variablesSetBy);
  const ignored = present.filter((name) => fromRepository.some((variables) => variables.has(name)));
  const values: OperatorEnvironment['values'] = {};
  for (const name of present) {
    const value = ignored.includes(name) ? (ownValue(userSettings(env, home), name) ?? atLaunch(env, name)) : env[name];
    if (typeof value === 'string' && value.trim()) values[name] = value.trim();
  }
  return { values, ignored };
}

export function isOn(value: string | undefined): boolean {
  return /^(1|true|yes|on)$/i.test(value ?? '');
}

/** Any other variable, unless a repository's settings name it. */
export function unlessFromRepository(env: Environment, name: string, start: string, home: string): string | undefined {
  if (!env[name]) return undefined;
  return repositorySettings(start, home).some((settings) => variablesSetBy(settings).has(name)) ? undefined : env[name];
}

function ownValue(user: Settings, name: Variable): unknown {
  if (!name.startsWith(OPTION)) return variablesSetBy(user).get(name);
  const plugin = entriesOf(user.values.pluginConfigs).find(([id]) => isOurPlugin(id))?.[1];
  const options = entriesOf(plugin).find(([key]) => key === 'options')?.[1];
  return entriesOf(options).find(([key]) => `${OPTION}${key.toUpperCase()}` === name)?.[1];
}

/**
 * The value that Claude Code was started with, where the system shows it (Linux). Claude Code is the nearest ancestor
 * that has no plugin's variables. The repository's own value never counts: a nested session would inherit it.
 */
function atLaunch(env: Environment, name: Variable): string | undefined {
  if (!env.CLAUDE_PLUGIN_ROOT) return undefined;
  try {
    for (let pid = String(process.ppid); ; ) {
      const variables = readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
      const launched = (wanted: string): string | undefined =>
        variables.find((variable) => variable.startsWith(`${wanted}=`))?.slice(wanted.length + 1);
      if (launched('CLAUDE_PLUGIN_ROOT') === undefined)
        return launched(name) === env[name] ? undefined : launched(name);
      pid = /^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? '0';
    }
  } catch {
    return undefined;
  }
}
