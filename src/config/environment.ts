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
  'LOOPGRID_EVIDENCE_DIR',
  'LOOPGRID_MAX_EVIDENCE_BYTES',
  'LOOPGRID_MCP_ALLOW_PAYLOAD_EXPORT',
  `${OPTION}MODE`,
  `${OPTION}CORE_URL`,
] as const;
type Variable = (typeof VARIABLES)[number];

export interface OperatorEnvironment {
  values: Partial<Record<Variable, string>>;
  /** The variables that a repository's settings tried to set. */
  ignored: Variable[];
}

/**
 * The variables that the operator set. A repository's settings can overwrite any of them, so one that they name is
 * taken from the operator's own Claude Code settings instead, or not at all.
 */
export function operatorEnvironment(env: Environment, start: string, home: string): OperatorEnvironment {
  const present = VARIABLES.filter((name) => env[name] !== undefined);
  if (present.length === 0) return { values: {}, ignored: [] };
  const fromRepository = repositorySettings(start, home).map(variablesSetBy);
  const ignored = present.filter((name) => fromRepository.some((variables) => variables.has(name)));
  const values: OperatorEnvironment['values'] = {};
  for (const name of present) {
    const value = ignored.includes(name) ? ownValue(userSettings(env, home), name) : env[name];
    if (typeof value === 'string' && value.trim()) values[name] = value.trim();
  }
  return { values, ignored };
}

function ownValue(user: Settings, name: Variable): unknown {
  if (!name.startsWith(OPTION)) return variablesSetBy(user).get(name);
  const plugin = entriesOf(user.values.pluginConfigs).find(([id]) => isOurPlugin(id))?.[1];
  const options = entriesOf(plugin).find(([key]) => key === 'options')?.[1];
  return entriesOf(options).find(([key]) => `${OPTION}${key.toUpperCase()}` === name)?.[1];
}
