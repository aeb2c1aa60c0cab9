/** The SDK's real client, talking to the literal command in plugin.json under a scratch home. */
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { TestContext } from 'node:test';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import type { Scratch } from './scratch.ts';

type Variables = Record<string, string>;

/** As Claude Code starts it: the manifest's variables go over the inherited ones, with each option at its default. */
export function serverCommand(scratch: Scratch, inherited: Variables = {}) {
  const manifest = JSON.parse(readFileSync(join(scratch.root, '.claude-plugin', 'plugin.json'), 'utf8'));
  const { command, args = [], env } = manifest.mcpServers.loopgrid;
  const expand = (text: string) =>
    text
      .replaceAll('${CLAUDE_PLUGIN_ROOT}', scratch.root)
      .replace(/\$\{user_config\.(\w+)\}/g, (_, option) => manifest.userConfig[option].default ?? '');
  return {
    command: expand(command),
    args: args.map(expand) as string[],
    cwd: scratch.project,
    env: {
      HOME: scratch.home,
      PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
      CLAUDE_PROJECT_DIR: scratch.project,
      CLAUDE_PLUGIN_ROOT: scratch.root,
      // The transport would fill these in from the real environment.
      ...{ LOGNAME: 'test', USER: 'test', SHELL: '/bin/sh', TERM: 'dumb' },
      ...inherited,
      ...Object.fromEntries(Object.entries(env as Variables).map(([name, value]) => [name, expand(value)])),
    } as Variables,
  };
}

/** The server ends with the test. */
export async function connect(t: TestContext, scratch: Scratch, command = serverCommand(scratch)) {
  const transport = new StdioClientTransport(command);
  const client = new Client({ name: 'test', version: '0' });
  t.after(() => client.close());
  await client.connect(transport);
  // From here on the client holds each result to its tool's output schema.
  const { tools } = await client.listTools();
  const call = async (name: string, args: object) => {
    const result = await client.callTool({ name, arguments: args as Record<string, unknown> });
    return { ...result, text: (result.content as [{ text: string }])[0].text };
  };
  return {
    client,
    tools,
    pid: transport.pid,
    /** The result of a call that must succeed. */
    async ok(name: string, args: object = {}) {
      const { isError, text, structuredContent } = await call(name, args);
      assert.ok(!isError, text);
      const result = JSON.parse(text);
      assert.deepEqual(result, structuredContent);
      return result;
    },
    /** The message of a call that must fail with this code. */
    async fails(code: string, name: string, args: object = {}) {
      const { isError, text } = await call(name, args);
      assert.ok(isError && text.startsWith(`${code}: `), `expected ${code}, got ${text}`);
      assert.doesNotMatch(text, /\n\s+at /);
      return text;
    },
  };
}
