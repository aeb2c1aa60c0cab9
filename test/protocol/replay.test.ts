/** Replays the exchanges recorded from a LoopGrid v0.8 Core, and compares each status and each recorded field. */
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { unzipSync } from 'fflate';
import { canonical } from '../../src/evidence/canonical.ts';
import { parseJson } from '../../src/evidence/json.ts';
import { ROOT } from '../support/scratch.ts';
import { VECTORS, withVectors } from '../support/shared.ts';
import { protocolCore, pythonHook } from './support.ts';

const FIGURES = ['amount', 'human_approval_threshold', 'hard_limit'];
const NO_AMOUNT = ['decision', 'reason', ...FIGURES];
const SCOPE = ['total_ledger_events', 'chain_scope'];

/** By the name under which docs/api.md explains each: the exchange, and our status or the fields that differ. */
const DEVIATIONS = {
  Idempotency: {
    'create replay: same key, different body': 409,
    'event replay: same key, different type and body': 409,
    'create with a key already used by an event': 409,
  },
  'Hidden verdicts': {
    'review queue omits the proof_only decision': ['length'],
    '409 proof_only decision cannot be reviewed': 200,
    'tool_executed accepted after a blocked verdict (proof_only)': 409,
    'tool_executed accepted after a blocked verdict was erased': 409,
  },
  'Forged verdicts': { 'ingest key writes policy_evaluated directly': 409 },
  Reviews: { 'ingest key writes human_approved directly': 401 },
  Amounts: {
    'evaluate: negative': NO_AMOUNT,
    'evaluate: boolean': NO_AMOUNT,
    'evaluate: authority limit 0 removes limit': ['decision', 'reason', 'hard_limit'],
  },
  'Bad input': {
    'evaluate: NaN': 422,
    'create with NaN': 422,
    'create with lone surrogate': 422,
    'create with numeric agent.id': 422,
  },
  Workspaces: {
    '404 workspace': 403,
    'integrity after numeric agent.id': 403,
    'list workspaces': ['0.name', '1.name', '1.workspace_id', '2', 'length'],
  },
  Verification: {
    'get decision': SCOPE.map((field) => `verification.${field}`),
    'verify decision': SCOPE,
  },
  Summaries: {
    'list decisions after an erasure': 200,
    'get decision made by the hook (proof_only)': [
      'summary.tool',
      'coverage',
      ...SCOPE.map((field) => `verification.${field}`),
    ],
  },
  'Administration in the chain': {
    'checkpoint of empty workspace': [
      'status',
      'checkpoint_id',
      'ledger_seq',
      'chain_hash',
      'signature',
      'key_id',
      'signature_algorithm',
      'signer',
    ],
    integrity: ['checked_events', 'total_ledger_events'],
  },
  Policies: { 'list policies': ['length', '3.created_at'] },
  'Rate limits': { '429 rate limit': 404 },
  'Descriptive fields': {
    health: ['version'],
    ready: ['version'],
    'system info': ['version', 'stage', 'database', 'signer', 'timestamping', 'deployment_security'],
    checkpoint: ['timestamp_detail'],
    'list keys': ['length', ...[0, 1, 2, 3].map((at) => `${at}.created_by`), '2.last_used_at', '3.last_used_at'],
  },
};

/** What differs from one run or server to the next, and prose. These need only be of the recorded type. */
const VARYING =
  /(^|\.)(seq|ledger_seq|\w+_at|uptime_seconds|\w*key_id|checkpoint_id|payload_(id|ref)|api_key|prefix|signature|\w*(content|chain)_hash|detail|detail\.message|warning)$/;
const MINTED = /^(dec|evt|ws|key)_[0-9a-f]{16,}$/;

/** The paths at which `ours` lacks or contradicts what was recorded. It learns our id for each recorded one. */
function differences(recorded, ours, ids, path = '') {
  if (MINTED.test(recorded) && typeof recorded === 'string' && !ids.has(recorded)) ids.set(recorded, ours);
  if (typeof recorded !== 'object' || recorded === null) {
    const same = VARYING.test(path) ? typeof ours === typeof recorded : ours === (ids.get(recorded) ?? recorded);
    return same ? [] : [path];
  }
  if (typeof ours !== 'object' || ours === null) return [path];
  // A 422's entries are in the validator's own words.
  if (path === 'detail' && Array.isArray(recorded))
    return ['type', 'loc', 'msg', 'input'].filter((key) => !(key in ours[0]));
  const keys = [...Object.keys(recorded), ...(Array.isArray(recorded) ? ['length'] : [])];
  return keys.flatMap((key) => differences(recorded[key], ours[key], ids, path ? `${path}.${key}` : key));
}

test('the recorded exchanges replay, apart from the documented deviations', withVectors, async (t) => {
  const core = await protocolCore(t);
  const exchanges = readFileSync(join(VECTORS, 'exchanges.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => ({ ...JSON.parse(line), request: parseJson(line).request }));
  const named = (name) => exchanges.find((exchange) => exchange.name === name);
  const ids = new Map();
  const ours = (text) => text.replace(/\b(dec|ws|key)_[0-9a-f]{16,}/g, (id) => ids.get(id) ?? id);

  // The recording leaves out the requests that led up to these.
  const { idempotency_key: _, ...refund } = named('create decision (full)').request;
  const action = (amount) => ({ ...refund.proposed_action, amount });
  const create = (amount, privacy_mode) => core.create({ ...refund, proposed_action: action(amount), privacy_mode });
  const judge = async (id, amount) => {
    const { authority, context } = refund;
    await core.append(id, 'policy_evaluated', await core.evaluate(action(amount), { authority, context }));
    return id;
  };
  const judged = async (amount, mode) => judge(await create(amount, mode), amount);
  const hook = JSON.parse(readFileSync(join(VECTORS, 'proof-only-input.json'), 'utf8'));
  const setUp = {
    '409 action_blocked': () => judged(2000),
    '409 review_without_policy': () => create(720),
    '409 approval_required (tool)': (id) => judge(id, 720),
    'review reject': () => judged(720),
    'get decision made by the hook (proof_only)': async () =>
      (await pythonHook(core, hook.hook_input, hook.tool_response, hook.policy_id)).id,
    'tool_executed accepted after a blocked verdict (proof_only)': () => judged(2000, 'proof_only'),
    'erase payloads': () => judged(2000),
    'list decisions': () => create(1),
  };

  // That Core needed no key, and took a reviewer's name from the request.
  const keys = { 'unknown key': 'lg_live_unknown' };
  const reviewers = { alice: core.reviewer, bob: await core.key(['review'], 'bob') };
  const keyFor = ({ name, auth, request, request_headers, path }) => {
    if (name === '401 no credential') return undefined;
    if (request_headers) return request_headers.Authorization.replace('Bearer ', '');
    return keys[auth] ?? reviewers[request?.reviewer] ?? (path.includes('/ws_') ? keys.first : core.admin);
  };

  const expected = Object.assign({}, ...Object.values(DEVIATIONS));
  const found = {};
  for (const exchange of exchanges) {
    const { name, method, path, request, request_raw, status, response } = exchange;
    const [subject] = /dec_[0-9a-f]{24}/.exec(path) ?? [];
    if (setUp[name]) ids.set(subject, await setUp[name](ids.get(subject)));
    const sent =
      status === 413 ? ' '.repeat(2_000_038) : (request_raw ?? (request ? ours(canonical(request)) : undefined));
    const reply = await core.send(method, ours(path), keyFor(exchange), sent);
    if (reply.body.api_key)
      keys[name.startsWith('issue key') ? `key with scopes ${request.scopes}` : 'first'] ??= reply.body.api_key;

    let paths = [];
    if (reply.status !== status) found[name] = reply.status;
    else if (response.zip_entries) paths = response.zip_entries.filter((entry) => !(entry in unzipSync(reply.body)));
    else if (typeof response === 'string') assert.equal(String(reply.body).split('\n')[0], response.split('\n')[0]);
    else paths = differences(response, reply.body, ids);
    const listed = (field) => [expected[name]].flat().find((prefix) => field.startsWith(`${prefix}.`)) ?? field;
    if (paths.length > 0) found[name] = [...new Set(paths.map(listed))].sort();
  }
  for (const fields of Object.values(expected)) fields.sort?.();
  assert.deepEqual(found, expected);
  assert.equal(await core.intact(), true);
});

test('docs/api.md explains each deviation', () => {
  const page = readFileSync(join(ROOT, 'docs', 'api.md'), 'utf8');
  assert.deepEqual(
    Object.keys(DEVIATIONS).filter((name) => !page.includes(`| ${name} |`)),
    [],
  );
});
