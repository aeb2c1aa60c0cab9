/** What the tests of each way to install share. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { serveGit } from './git-server.ts';
import { copyCheckout } from './package-copy.ts';
import { answerOf, needs, type Ran, type RunOptions, type Scratch, write } from './scratch.ts';

export const ON_NODE_20 = Number.parseInt(process.versions.node, 10) < 22;
export const NODE22 = process.env.LOOPGRID_TEST_NODE22 || (ON_NODE_20 ? '' : process.execPath);
export const needsNode22 = needs(NODE22, 'Node 22 (set LOOPGRID_TEST_NODE22 to its binary)');
export const NODE22_PATH = `${dirname(NODE22)}:/usr/bin:/bin`;

/** Lets npm in a scratch home reach the registry that this machine uses. Returns the variables that it needs. */
export function npmAccess(home: string) {
  const setting = (name: string) => execFileSync('npm', ['config', 'get', name], { encoding: 'utf8' }).trim();
  write(join(home, '.npmrc'), `registry=${setting('registry')}\naudit=false\nfund=false\nupdate-notifier=false\n`);
  return { PATH: NODE22_PATH, NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS };
}

export function outputOf({ status, stdout, stderr }: Ran) {
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

/** The working tree as a git repository on loopback. `commit` publishes whatever has changed in `folder`. */
export async function publishedRepository() {
  const folder = copyCheckout();
  const env = { PATH: process.env.PATH, HOME: dirname(folder) };
  const git = (...args: string[]) => execFileSync('git', args, { cwd: folder, env });
  const commit = () => {
    git('add', '--all');
    git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '--quiet', '--message', 'Release');
  };
  git('init', '--quiet', '--initial-branch', 'main');
  commit();
  return { ...(await serveGit(folder)), folder, commit };
}

/** Sends a passing and a denied call through the hooks.json in `scratch.root`, and has the command verify them. */
export async function assertGoverns(
  scratch: Scratch,
  loopgrid: (...args: string[]) => Promise<Ran>,
  options?: RunOptions,
) {
  const passing = scratch.bash('true');
  assert.equal(answerOf(await passing.pre(options)), 'pass');
  assert.equal(outputOf(await passing.post(undefined, options)), '');
  const marker = join(scratch.project, '.loopgrid', 'claude-code.enabled');
  assert.equal(answerOf(await scratch.call('Write', { file_path: marker, content: '' }).pre(options)), 'deny');

  const lines = outputOf(await loopgrid('log', '--json', '--limit', '2'))
    .trim()
    .split('\n');
  const outcomes = lines.map((line) => JSON.parse(line)).map(({ verdict, state }) => `${verdict} ${state}`);
  assert.deepEqual(outcomes, ['auto_allowed succeeded', 'blocked denied']);
  assert.equal(JSON.parse(outputOf(await loopgrid('verify', '--json'))).valid, true);
}
