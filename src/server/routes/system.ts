/** What the Core says of itself. */
import * as z from 'zod/mini';
import { VERSION } from '../../base/package.ts';
import { ADDITIONS } from '../../remote/wire.ts';
import { checkReady } from '../../team/open.ts';
import { type Route, route } from '../route.ts';

const RELEASE = { version: VERSION, evidence_profile: '3.0-draft' };

export const SYSTEM_ROUTES: readonly Route[] = [
  route({
    method: 'GET',
    path: '/health',
    summary: 'That the process is up, and what it adds to LoopGrid v0.8',
    scope: 'public',
    reply: z.looseObject({ ok: z.boolean(), version: z.string(), additions: z.array(z.string()) }),
    handle: async () => ({
      ok: true,
      service: 'loopgrid',
      ...RELEASE,
      uptime_seconds: Math.round(process.uptime() * 10) / 10,
      additions: ADDITIONS,
    }),
  }),
  route({
    method: 'GET',
    path: '/ready',
    summary: 'That the database answers and the signing key is at hand; 503 if not',
    scope: 'public',
    reply: z.looseObject({ ready: z.boolean(), version: z.string() }),
    async handle({ team }) {
      await checkReady(team);
      return {
        ready: true,
        database: 'ok',
        signer: 'local_ed25519',
        payload_vault: 'aes-256-gcm',
        timestamping: 'not_configured',
        version: VERSION,
      };
    },
  }),
];
