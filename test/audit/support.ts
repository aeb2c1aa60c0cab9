/** Transcripts in the shape that Claude Code writes, beside the literal hooks. */
import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { RunOptions, Scratch } from '../support/scratch.ts';

export const CANARY = 'canary-7f3a9c';
const ACCEPTED = { permissionDecision: { decision: 'accept' } };

export async function audited(scratch: Scratch, args: string[] = [], options?: RunOptions) {
  const { status, stdout, stderr } = await scratch.cli(['audit', '--json', ...args], options);
  if (!stdout) throw new Error(`audit exited ${status}: ${stderr}`);
  const report = JSON.parse(stdout);
  return {
    ...report,
    status,
    stderr,
    named: report.gaps.map(({ kind, tool_use_id }) => [kind, tool_use_id]),
    omitted: report.not_checked.map(({ kind }) => kind),
  };
}

export class Transcript {
  readonly file: string;
  readonly session: string;
  readonly cwd: string;

  constructor(scratch: Scratch, { session = scratch.session as string, cwd = scratch.project, subagent = '' } = {}) {
    const folder = join(scratch.home, '.claude', 'projects', cwd.replace(/[^a-zA-Z0-9]/g, '-'));
    this.file = join(folder, `${subagent ? join(session, 'subagents', subagent) : session}.jsonl`);
    this.session = session;
    this.cwd = cwd;
    mkdirSync(dirname(this.file), { recursive: true });
  }

  append(text: string) {
    appendFileSync(this.file, text);
  }

  line(type: string, block: object, fields: object = {}) {
    const common = { timestamp: new Date().toISOString(), cwd: this.cwd, sessionId: this.session };
    return `${JSON.stringify({ parentUuid: null, type, message: { content: [block] }, ...common, ...fields })}\n`;
  }

  use(id = `toolu_${randomUUID()}`, name = 'Bash', fields: object = {}) {
    this.append(this.line('assistant', { type: 'tool_use', id, name, input: { command: `echo ${CANARY}` } }, fields));
    return id;
  }

  result(id: string, block: object = {}, fields: object = ACCEPTED) {
    this.append(this.line('user', { type: 'tool_result', tool_use_id: id, content: CANARY, ...block }, fields));
    return id;
  }

  /** A call that ran with no hook. */
  missed(name = 'Bash') {
    return this.result(this.use(undefined, name));
  }

  /** A call that ran, with whatever `hooks` does between its two records. */
  async around({ id }: { id: string }, hooks: () => Promise<unknown>) {
    this.use(id);
    await hooks();
    return this.result(id);
  }

  /** A call that ran with both hooks. */
  recorded(scratch: Scratch, options?: RunOptions) {
    const call = scratch.bash('ls');
    return this.around(call, () => call.pre(options).then(() => call.post({}, options)));
  }
}

export const anotherSession = (scratch: Scratch, cwd = scratch.project) =>
  new Transcript(scratch, { session: randomUUID(), cwd });
