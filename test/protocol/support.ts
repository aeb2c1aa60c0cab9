/** A team Core, and another program's way of talking to it. */
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { verifyBundle } from '../../src/evidence/bundle/library.ts';
import { canonical } from '../../src/evidence/canonical.ts';
import { digestOf } from '../../src/evidence/hash.ts';
import { parseJson } from '../../src/evidence/json.ts';
import { startTeam } from '../support/team.ts';

export const API = '/api/v1';
export const W = `${API}/workspaces/default`;
export const MODES = ['full', 'redacted', 'proof_only'];

export async function ok(pending) {
  const { status, body } = await pending;
  assert.equal(status, 200, JSON.stringify(body));
  return body;
}

/** The status, and the code if there is one. */
export async function refusal(pending) {
  const { status, body } = await pending;
  return [status, body.detail?.code].filter(Boolean).join(' ');
}

export async function protocolCore(t) {
  const server = await startTeam();
  t.after(() => server.close());
  const dev = await server.key(['ingest', 'read'], 'dev');
  const reviewer = await server.key(['review'], 'alice');
  const post = (path, body, key = dev) =>
    server.send('POST', path, key, typeof body === 'object' ? canonical(body) : body);
  const get = (path, key = server.admin) => server.send('GET', path, key);
  const create = async (fields = {}) =>
    (await ok(post(`${API}/decisions`, { decision_type: 'refund', ...fields }))).decision_id;
  const append = (id, event_type, payload = {}, more = {}, key = dev) =>
    post(`${API}/decisions/${id}/events`, { event_type, payload, ...more }, key);
  const evaluate = (proposed_action, more = {}) =>
    ok(post(`${W}/policies/evaluate`, { policy_id: 'refund-policy', proposed_action, ...more }));
  return {
    ...server,
    dev,
    reviewer,
    post,
    get,
    create,
    append,
    evaluate,
    show: (id) => ok(get(`${API}/decisions/${id}`)),
    review: (id, action = 'approve', key = reviewer) =>
      post(`${API}/decisions/${id}/review`, { action, reviewer: 'someone else' }, key),
    queue: async (query = '') => (await ok(get(`${API}/reviews${query}`))).map(({ decision_id }) => decision_id),
    erase: (id) => post(`${API}/decisions/${id}/payload/erase`, { reason: 'request' }, server.admin),
    intact: async () => (await ok(get(`${API}/integrity/verify`))).valid,
    /** A decision with its verdict under `refund-policy`. */
    async judged(amount, privacy_mode = 'full') {
      const id = await create({ proposed_action: { amount }, privacy_mode });
      await ok(append(id, 'policy_evaluated', await evaluate({ amount })));
      return id;
    },
    /** The decision's bundle, which must pass the verifier. */
    async bundle(id, query = '') {
      const zip = await ok(get(`${API}/decisions/${id}/evidence${query}`));
      const trustedKey = (await server.team.workspace('default').core.publicKey()).pem;
      const { valid, failures, contents } = await verifyBundle(zip, { trustedKey });
      assert.deepEqual({ valid, failures }, { valid: true, failures: [] });
      return { zip, trustedKey, ...contents };
    },
    /** A call as this plugin's own client records it. */
    async ownCall({ effects = ['shell.run'], policy = 'default', key = `claude-code:${randomUUID()}` } = {}) {
      const { digest } = await ok(get(`${W}/policies/${policy}/in-force`));
      const hash = digestOf(key);
      const circumstances = {
        seen_at: new Date().toISOString(),
        mode: 'enforce',
        project_id: 'shop',
        project: null,
        instance: null,
        session_sha256: hash,
        tool_use_sha256: hash,
      };
      const action = { tool: 'Bash', arguments_sha256: hash, effects };
      const call = { id: `${key}:policy`, key, action, circumstances, policy: { id: policy, digest } };
      return (await ok(post(`${W}/calls`, call))).decision_id;
    },
  };
}

/** The requests of the Python hook's `pre` and `post`, in enforce mode. */
export async function pythonHook(core, { session_id, tool_use_id, tool_name, tool_input }, response, policy_id) {
  const key = `claude-code:${digestOf([session_id, tool_use_id])}`;
  const action = { tool: tool_name, arguments_sha256: digestOf(tool_input) };
  const proposed_action = { ...action, ...(typeof tool_input.amount === 'number' && { amount: tool_input.amount }) };
  const id = await core.create({
    decision_type: 'claude_code_tool_call',
    service_name: 'claude-code',
    workspace_id: 'default',
    privacy_mode: 'proof_only',
    idempotency_key: key,
    agent: { id: 'claude-code' },
    proposed_action,
    metadata: {
      source: 'loopgrid-claude-code',
      session_sha256: digestOf(session_id),
      tool_use_sha256: digestOf(tool_use_id),
    },
  });
  const step = (type, suffix, actor_type, actor_id, payload) =>
    ok(core.append(id, type, payload, { actor_type, actor_id, idempotency_key: `${key}:${suffix}` }));
  // Python passes 500.0 on as 500.0.
  const request = {
    method: 'POST',
    headers: { 'x-loopgrid-key': core.dev },
    body: canonical({ policy_id, proposed_action }),
  };
  const verdict = parseJson(await (await fetch(`${core.url}${W}/policies/evaluate`, request)).text());
  await step('policy_evaluated', 'policy', 'policy', policy_id, verdict);
  if (verdict.decision === 'auto_allowed') {
    await step('tool_requested', 'request', 'integration', 'claude-code', action);
    const result = { result_sha256: digestOf(response), execution_status: 'returned', outcome_verified: false };
    await step('tool_result', 'result', 'tool', 'claude-code', { ...action, ...result });
  }
  return { id, key, decision: verdict.decision };
}
