/** The real commands that serve a console, in scratch homes, and a browser to use them with. */
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { request } from 'node:http';
import { createRequire } from 'node:module';
import { delimiter, dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { needs, ROOT, type Scratch, scratchFolder } from '../support/scratch.ts';

const DRIVER = join(ROOT, 'tools', 'node_modules', 'playwright-core');
const CHROMIUM = (process.env.PATH ?? '')
  .split(delimiter)
  .map((folder) => join(folder, 'chromium'))
  .find(existsSync);

export const needsBrowser = () =>
  needs(CHROMIUM && existsSync(DRIVER), 'Chromium, or playwright-core from `npm run tools`,');

export const HOLDS_DEPLOYS = `extends: default
labels: { deploy: { commands: ["make deploy*"] } }
rules: [{ id: production, effects: [deploy], verdict: review, reason: Needs a second person. }]`;

export function launchBrowser() {
  return createRequire(import.meta.url)(DRIVER).chromium.launch({
    executablePath: CHROMIUM,
    args: ['--disable-gpu', '--disable-quic'],
    env: { HOME: scratchFolder(), PATH: '/usr/bin:/bin' },
  });
}

/** A tab in a browser profile of its own. `problems` collects script errors, CSP violations and dialogs. */
export async function visit(browser, address: string, options = {}) {
  const page = await (await browser.newContext(options)).newPage();
  page.setDefaultTimeout(15_000);
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('dialog', (dialog) => problems.push(dialog.message()));
  page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && problems.push(message.text()));
  await page.goto(address);
  return Object.assign(page, { problems });
}

/** Runs a command until it prints an address. */
export async function serving(scratch: Scratch, args = ['console'], env = {}) {
  let child: ChildProcess;
  let printed = '';
  const ended = scratch.cli(args, {
    env,
    timeout: 0,
    onSpawn: (spawned) => {
      child = spawned;
    },
  });
  const link = await new Promise<string>((resolve, reject) => {
    const read = (chunk) => {
      printed += chunk;
      const found = /(http:\/\/[^\s"]+)[\s"]/.exec(printed);
      if (found) resolve(found[1]);
    };
    child.stdout.on('data', read);
    child.stderr.on('data', read);
    ended.then(({ stderr }) => reject(new Error(stderr)));
  });
  const { origin } = new URL(link);
  const stop = () => {
    child.kill();
    return ended;
  };
  /** Unlike `fetch`, this can send any Host and Origin. */
  const send = async (path: string, { credential = '', body = undefined, headers = {} } = {}) => {
    const all = Object.entries({ authorization: `Bearer ${credential}`, origin, ...headers }).filter(
      ([, value]) => value,
    );
    const sent = request(`${origin}/console${path}`, {
      method: body ? 'POST' : 'GET',
      headers: Object.fromEntries(all),
    });
    const [response] = await once(sent.end(JSON.stringify(body)), 'response');
    const reply = await text(response);
    const isJson = response.headers['content-type']?.includes('json');
    return { status: response.statusCode, headers: response.headers, body: isJson ? JSON.parse(reply) : reply };
  };
  const signIn = async () => (await send('/api/session', { body: { token: link.split('token=')[1] } })).body.credential;
  return { link, origin, stop, send, signIn, printed: () => printed };
}

/** A call as Claude Code makes it: written to the transcript, then sent to the hook. */
export async function attempt(scratch: Scratch, input: object, written = input) {
  const call = scratch.call('Bash', input);
  const file = join(scratch.home, '.claude', 'projects', 'project', `${scratch.session}.jsonl`);
  const content = [{ type: 'tool_use', id: call.id, name: 'Bash', input: written }];
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(
    file,
    `${JSON.stringify({ type: 'assistant', cwd: scratch.project, timestamp: new Date(), message: { content } })}\n`,
  );
  return call.pre();
}
