/** The keys that open a workspace. Only their hashes are stored, and each change is an event in the chain. */
import { randomBytes } from 'node:crypto';
import type { Chain } from '../core/chain.ts';
import { newId, sha256 } from '../evidence/hash.ts';

export const SCOPES = ['ingest', 'read', 'review', 'admin'] as const;
export type Scope = (typeof SCOPES)[number];

/** The kind of its record, whose id is the hash of the secret. */
export const API_KEY = 'api_key';

export interface ApiKey {
  key_id: string;
  workspace_id: string;
  name: string;
  description: string;
  /** The person who answers for what is done with it. */
  owner: string;
  scopes: Scope[];
  prefix: string;
  created_at: string;
  expires_at: string | null;
  revoked_at: string | null;
}

export type KeyTerms = Pick<ApiKey, 'name' | 'description' | 'owner' | 'scopes' | 'expires_at'>;

export function isLive({ revoked_at, expires_at }: ApiKey): boolean {
  return revoked_at === null && (expires_at === null || Date.parse(expires_at) > Date.now());
}

export function allows({ scopes }: ApiKey, scope: Scope): boolean {
  return scopes.includes(scope) || scopes.includes('admin');
}

/** The secret is returned once. It has 256 random bits, so a plain hash of it cannot be searched. */
export async function issueKey(
  chain: Chain,
  terms: KeyTerms,
  operator: string,
): Promise<{ key: ApiKey; secret: string }> {
  const secret = `lg_live_${randomBytes(32).toString('base64url')}`;
  const key: ApiKey = {
    ...terms,
    key_id: newId('key'),
    workspace_id: chain.workspace,
    prefix: secret.slice(0, 12),
    created_at: new Date().toISOString(),
    revoked_at: null,
  };
  await keepKey(chain, sha256(secret), key, 'issued', operator);
  return { key, secret };
}

export async function keepKey(
  chain: Chain,
  hash: string,
  key: ApiKey,
  change: string,
  operator: string,
): Promise<void> {
  const { key_id, owner, scopes, expires_at } = key;
  await chain.store.keepRecord(API_KEY, hash, JSON.stringify(key));
  await chain.open({
    source: 'operator',
    decision_type: 'loopgrid_api_key_change',
    agent: { id: operator },
    proposed_action: { change, key_id, owner, scopes, expires_at },
    metadata: {},
  });
}
