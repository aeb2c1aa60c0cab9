/** A scratch home in which the plugin is really installed into the real Claude Code. */
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { type Call, CLAUDE, claude, clientEnv, type DriveOptions, drive, type Turn } from './claude.ts';
import { lightCopy } from './package-copy.ts';
import { needs, type RunOptions, run, Scratch, write } from './scratch.ts';
import { startScriptedApi } from './scripted-api.ts';

export const needsClaude = needs(existsSync(CLAUDE), 'Claude Code (`npm run tools`)');

/** Flags under which Claude Code itself refuses nothing, so that only the gate can. */
export const PERMITTED = [
  '--permission-mode',
  'default',
  '--allowedTools',
  'Bash,Write,Agent,mcp__plugin_loopgrid_loopgrid',
];

export const bash = (command: string, more = {}): Call => ({ name: 'Bash', input: { command, ...more } });
export const writeFile = (file_path: string, content = 'written'): Call => ({
  name: 'Write',
  input: { file_path, content },
});

/** Runs a program as in the user's terminal: `claude` is on PATH, and its API is a script with no turns. */
export async function inTerminal(
  scratch: Scratch,
  program: string,
  args: string[],
  { env, ...options }: RunOptions = {},
) {
  const programs = join(scratch.folder, 'programs');
  if (mkdirSync(programs, { recursive: true }) && existsSync(CLAUDE)) symlinkSync(CLAUDE, join(programs, 'claude'));
  const api = await startScriptedApi([]);
  const all = { ...clientEnv(scratch.home, api.url), ...env };
  try {
    return await run(program, args, {
      cwd: scratch.project,
      env: { ...all, PATH: `${programs}:${all.PATH}` },
      ...options,
    });
  } finally {
    api.close();
  }
}

let sharedCopy: string | undefined;

export class Host extends Scratch {
  constructor() {
    sharedCopy ??= lightCopy();
    super({ root: sharedCopy });
  }

  override cli(args: string[], options?: RunOptions) {
    return inTerminal(this, process.execPath, [join(this.root, 'launch', 'loopgrid.cjs'), ...args], options);
  }

  /** One of Claude Code's subcommands, which must succeed. */
  async claude(...args: string[]) {
    const { exitCode, stdout, stderr } = await claude(args, { home: this.home, cwd: this.project });
    assert.equal(exitCode, 0, stdout + stderr);
    return stdout;
  }

  /** One session, which must end well. */
  async drive(turns: Turn[], options: Partial<DriveOptions> = {}) {
    const session = await drive({ home: this.home, project: this.project, turns, flags: PERMITTED, ...options });
    assert.equal(session.exitCode, 0, session.stdout + session.stderr);
    return session;
  }

  path(name: string) {
    return join(this.project, name);
  }

  has(name: string) {
    return existsSync(this.path(name));
  }

  /** The verdict and state of each call, oldest first. */
  async outcomes() {
    return (await this.log()).map(({ tool, verdict, state }) => `${tool} ${verdict} ${state}`);
  }
}

/** `rules` gives a verdict for each tool; without it the default policy holds. */
export async function enforcedHost(rules?: Record<string, string>) {
  const host = new Host();
  if (rules) {
    const policy = {
      id: 'test',
      default: 'allow',
      rules: Object.entries(rules).map(([tool, verdict]) => ({ id: tool.toLowerCase(), tools: [tool], verdict })),
    };
    await host.ok(['policy', 'apply', write(join(host.folder, 'policy.yaml'), policy)]);
  }
  await host.ok(['enable', 'enforce', ...(rules ? ['--policy', 'test'] : [])]);
  return host;
}
