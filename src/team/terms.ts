/** What may be asked of a new workspace or key, over HTTP and on the command line alike. */
import * as z from 'zod/mini';
import { SCOPES } from './api-keys.ts';

/** These are shown to people and signed, so they hold no control character and no half of a surrogate pair. */
const text = (least: number, most: number): z.ZodMiniString =>
  z.string().check(
    z.minLength(least),
    z.maxLength(most),
    z.refine((typed) => !/[\p{Cc}\p{Cs}]/u.test(typed), 'Use printable text'),
  );

const owner = z.optional(text(1, 160));
const privacy_mode = z.enum(['full', 'redacted', 'proof_only']);
const days = z.int().check(z.minimum(1), z.maximum(3650));
const redaction_fields = z.array(text(1, 200)).check(z.maxLength(200));

export const workspaceTerms = z.object({
  name: text(1, 160),
  environment: z._default(z.enum(['development', 'staging', 'production']), 'development'),
  privacy_mode: z._default(privacy_mode, 'full'),
  retention_days: z._default(days, 90),
  redaction_fields: z._default(redaction_fields, []),
  /** Of its first admin key. */
  owner,
});
export type WorkspaceTerms = z.infer<typeof workspaceTerms>;

export const workspaceChange = z.object({
  privacy_mode: z.nullish(privacy_mode),
  retention_days: z.nullish(days),
  redaction_fields: z.nullish(redaction_fields),
});
export type WorkspaceChange = z.infer<typeof workspaceChange>;

export const keyExpiry = z.object({ expires_in_days: z.nullish(days) });

export const keyRequest = z.extend(keyExpiry, {
  name: z._default(text(1, 160), 'key'),
  description: z._default(text(0, 1000), ''),
  owner,
  scopes: z._default(z.array(z.enum(SCOPES)).check(z.minLength(1)), ['ingest', 'read']),
});
export type KeyRequest = z.infer<typeof keyRequest>;
