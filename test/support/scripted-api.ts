/** A Messages API on loopback that plays the model from a script, so the real client can run offline. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface Call {
  name: string;
  input: Record<string, unknown>;
  /** For the Agent tool: what the subagent does. */
  turns?: Turn[];
}

export interface ToolResult {
  /** The tool-use id, unique across runs. */
  id: string;
  name: string;
  isError: boolean;
  /** The result as the model received it. */
  content: string | Block[];
  /** The text parts of `content`, joined. */
  text: string;
  /** Time from sending the call to receiving its result. */
  ms: number;
}

/** One call, or several made in parallel. An empty list ends the conversation. */
export type Calls = Call | Call[];

/** What the model does next: fixed, or worked out from the results so far. */
export type Turn = Calls | ((results: readonly ToolResult[]) => Calls | Promise<Calls>);

export interface ScriptedApi {
  url: string;
  /** The user prompt that starts the script. */
  prompt: string;
  results: ToolResult[];
  /** Names of the tools offered to the model. */
  tools: Set<string>;
  /** The body of every Messages request, in order. */
  requests: string[];
  /** Whatever turn functions threw. The conversation ends at such a turn. */
  errors: unknown[];
  close(): void;
}

interface Block {
  type: string;
  text?: string;
  tool_use_id?: string;
  content?: string | Block[];
  is_error?: boolean;
}

interface MessagesRequest {
  model: string;
  stream?: boolean;
  tools?: { name: string }[];
  messages: { role: string; content: string | Block[] }[];
}

type ToolUse = { type: 'tool_use'; id: string; name: string; input: Record<string, unknown> };
type ReplyBlock = ToolUse | { type: 'text'; text: string };

const MARKER = /\[script:(\w+)\]/g;

const uniqueId = () => randomBytes(12).toString('hex');

function blocksOf(content: string | Block[]): Block[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

function textOf(content: string | Block[]): string {
  return blocksOf(content)
    .flatMap((block) => block.text ?? [])
    .join('\n');
}

function blockEvents(block: ReplyBlock, index: number) {
  const isText = block.type === 'text';
  const delta = isText
    ? { type: 'text_delta', text: block.text }
    : { type: 'input_json_delta', partial_json: JSON.stringify(block.input) };
  return [
    { type: 'content_block_start', index, content_block: { ...block, ...(isText ? { text: '' } : { input: {} }) } },
    { type: 'content_block_delta', index, delta },
    { type: 'content_block_stop', index },
  ];
}

function reply(res: ServerResponse, request: MessagesRequest, calls: ToolUse[]): void {
  const content: ReplyBlock[] = calls.length > 0 ? calls : [{ type: 'text', text: 'done' }];
  const stop_reason = calls.length > 0 ? 'tool_use' : 'end_turn';
  const usage = { input_tokens: 10, output_tokens: 10 };
  const id = `msg_${uniqueId()}`;
  const message = { id, type: 'message', role: 'assistant', model: request.model, stop_sequence: null, usage };
  if (!request.stream) {
    res.writeHead(200, { 'content-type': 'application/json' });
    res.end(JSON.stringify({ ...message, content, stop_reason }));
    return;
  }
  const events = [
    { type: 'message_start', message: { ...message, content: [], stop_reason: null } },
    ...content.flatMap(blockEvents),
    { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage },
    { type: 'message_stop' },
  ];
  res.writeHead(200, { 'content-type': 'text/event-stream' });
  res.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
}

export async function startScriptedApi(turns: Turn[]): Promise<ScriptedApi> {
  const scripts = new Map<string, Turn[]>();
  const pending = new Map<string, { name: string; sentAt: number }>();
  const results: ToolResult[] = [];
  const tools = new Set<string>();
  const requests: string[] = [];
  const errors: unknown[] = [];

  /** Returns the marker by which the conversation is recognised. */
  function addScript(script: Turn[]): string {
    const name = uniqueId();
    scripts.set(name, [...script]);
    return `[script:${name}]`;
  }

  function toToolUse(call: Call): ToolUse {
    const input = { ...call.input };
    if (call.turns) input.prompt = `${input.prompt ?? ''} ${addScript(call.turns)}`;
    return { type: 'tool_use', id: `toolu_${uniqueId()}`, name: call.name, input };
  }

  function collectResults(blocks: Block[], receivedAt: number): void {
    for (const { tool_use_id: id = '', content = '', is_error } of blocks) {
      const call = pending.get(id);
      if (!call) continue;
      pending.delete(id);
      const ms = Math.round((receivedAt - call.sentAt) * 100) / 100;
      results.push({ id, name: call.name, isError: is_error === true, content, text: textOf(content), ms });
    }
  }

  async function nextCalls(blocks: Block[]): Promise<ToolUse[]> {
    // A resumed conversation also holds the markers of earlier runs, which are unknown here.
    const script = [...textOf(blocks).matchAll(MARKER)].map(([, name = '']) => scripts.get(name)).find(Boolean);
    const turn = script?.shift() ?? [];
    try {
      return [typeof turn === 'function' ? await turn(results) : turn].flat().map(toToolUse);
    } catch (error) {
      errors.push(error);
      return [];
    }
  }

  async function handle(req: IncomingMessage, res: ServerResponse): Promise<void> {
    const body = await text(req);
    const receivedAt = performance.now();
    if (req.method !== 'POST' || req.url?.split('?')[0] !== '/v1/messages') {
      res.writeHead(404).end();
      return;
    }
    requests.push(body);
    const request: MessagesRequest = JSON.parse(body);
    const blocks = request.messages.filter(({ role }) => role === 'user').flatMap(({ content }) => blocksOf(content));
    for (const tool of request.tools ?? []) tools.add(tool.name);
    collectResults(blocks, receivedAt);

    // Side requests (titles, page summaries) offer no tools and must not use up a turn.
    const calls = request.tools?.length ? await nextCalls(blocks) : [];
    for (const call of calls) pending.set(call.id, { name: call.name, sentAt: performance.now() });
    reply(res, request, calls);
  }

  const server = createServer((req, res) => {
    handle(req, res).catch((error) => res.writeHead(400).end(String(error)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const close = () => server.close().closeAllConnections();
  return { url, prompt: addScript(turns), results, tools, requests, errors, close };
}
