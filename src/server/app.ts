/** Serves routes: who is calling, whether they may, whether the request is well formed, and what an error becomes. */
import { Hono, type Context as HonoContext } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { type core, safeParse } from 'zod/mini';
import { asFailure, type FailureCode } from '../base/failure.ts';
import { type ApiKey, allows } from '../team/api-keys.ts';
import type { Team } from '../team/team.ts';
import { type Context, HttpError, type Route } from './route.ts';
import { ROUTES } from './routes/index.ts';

const MAX_BODY_BYTES = 2_000_000;

const NOT_FOUND: readonly FailureCode[] = ['not_found', 'policy_unavailable'];
const UNPROCESSABLE: readonly FailureCode[] = ['bad_input', 'input_too_large', 'policy_invalid'];

/** The Core's own trouble, which a client should outlast. Its cause is for the operator's log, not the caller. */
export function isOutage(code: FailureCode): boolean {
  return /^(ledger_|sqlite_|key_|unexpected|core_)/.test(code);
}

export function createApp(team: Team, onOutage: (error: unknown) => void): Hono {
  const app = new Hono();
  app.use(
    bodyLimit({
      maxSize: MAX_BODY_BYTES,
      onError: (c) => c.json({ detail: 'Request body too large', max_bytes: MAX_BODY_BYTES }, 413),
    }),
  );
  for (const route of ROUTES) app.on(route.method, route.path, (c) => serve(route, c, team));
  app.notFound((c) => c.json({ detail: 'Not Found' }, 404));
  app.onError((error) => {
    const { status, detail } = error instanceof HttpError ? error : httpErrorOf(error, onOutage);
    return Response.json({ detail }, { status });
  });
  return app;
}

async function serve(route: Route, c: HonoContext, team: Team): Promise<Response> {
  const params: Record<string, string> = c.req.param();
  const caller = route.scope === 'public' ? undefined : await authorise(route, c, team);
  const text = route.body ? await c.req.text() : '';
  const context = {
    team,
    caller,
    workspace: caller && team.workspace(caller.workspace_id),
    params,
    text,
    body: route.body && checked(route.body, jsonIn(text), 'body'),
    query: route.query && checked(route.query, c.req.query(), 'query'),
  };
  const reply = await route.handle(context as Context<unknown, unknown>);
  return reply instanceof Response ? reply : c.json(reply as object);
}

/** Comes before anything is looked up, so that nothing shows a stranger what exists. */
async function authorise({ scope }: Route, c: HonoContext, team: Team): Promise<ApiKey> {
  const secret = c.req.header('x-loopgrid-key') ?? /^Bearer (.+)$/i.exec(c.req.header('authorization') ?? '')?.[1];
  const key = secret ? await team.authenticate(secret) : undefined;
  if (!key) throw new HttpError(401, secret ? 'Invalid, expired or revoked key' : 'A key is required');
  if (scope !== 'any' && scope !== 'public' && !allows(key, scope))
    throw new HttpError(401, `The key lacks the ${scope} scope`);
  const named = c.req.param('workspace') ?? c.req.query('workspace_id');
  if (named !== undefined && named !== key.workspace_id)
    throw new HttpError(403, 'The key belongs to another workspace');
  return key;
}

function jsonIn(text: string): unknown {
  try {
    return text.trim() ? JSON.parse(text) : {};
  } catch {
    throw new HttpError(422, [{ type: 'json_invalid', loc: ['body'], msg: 'JSON decode error', input: {} }]);
  }
}

/** What was sent is not echoed: it may be large, or secret. */
function checked(schema: core.$ZodType, value: unknown, part: string): unknown {
  const parsed = safeParse(schema, value);
  if (parsed.success) return parsed.data;
  const detail = parsed.error.issues
    .slice(0, 20)
    .map(({ code, path, message }) => ({ type: code, loc: [part, ...path], msg: message, input: null }));
  throw new HttpError(422, detail);
}

function httpErrorOf(error: unknown, onOutage: (error: unknown) => void): HttpError {
  const { code, message } = asFailure(error);
  if (isOutage(code)) {
    onOutage(error);
    return new HttpError(code === 'unexpected' ? 500 : 503, 'The Core cannot serve this now');
  }
  if (NOT_FOUND.includes(code)) return new HttpError(404, message);
  return UNPROCESSABLE.includes(code)
    ? new HttpError(422, [{ type: code, loc: ['body'], msg: message, input: null }])
    : new HttpError(409, { code, message });
}
