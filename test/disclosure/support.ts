import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { generateIdentity, identityToRecipient } from 'age-encryption';
import { type Scratch, write } from '../support/scratch.ts';

export const transcriptOf = ({ home, session }: Scratch) =>
  join(home, '.claude', 'projects', 'project', `${session}.jsonl`);

/** A call through the hooks, with the record that Claude Code would write. */
export async function transcribed(scratch: Scratch, name: string, input: object, written = input) {
  const call = scratch.call(name, input);
  const record = {
    type: 'assistant',
    cwd: scratch.project,
    message: { content: [{ type: 'tool_use', id: call.id, name, input: written }] },
  };
  mkdirSync(dirname(transcriptOf(scratch)), { recursive: true });
  appendFileSync(transcriptOf(scratch), `${JSON.stringify(record)}\n`);
  await call.pre();
  return call;
}

export async function auditor(scratch: Scratch, name = 'identity.txt') {
  const identity = await generateIdentity();
  const recipient = await identityToRecipient(identity);
  return {
    identity,
    recipient,
    file: write(join(scratch.folder, name), `# public key: ${recipient}\r\n${identity}\r\n`),
  };
}

export async function shown(scratch: Scratch, id: string, ...args: string[]) {
  const { status, stdout } = await scratch.cli(['show', id, '--json', ...args]);
  return { status, ...JSON.parse(stdout) };
}
