/** The server's log: one JSON object a line, on stderr. Nothing that a caller sent is written to it. */
import { asFailure, errorCode } from '../base/failure.ts';

export function log(level: 'info' | 'warn' | 'error', event: string, fields: object = {}): void {
  process.stderr.write(`${JSON.stringify({ time: new Date().toISOString(), level, event, ...fields })}\n`);
}

/** The message of an error that nobody expected may quote a payload or a password, so only its kind and place are kept. */
export function logOutage(error: unknown): void {
  const { code, message, cause } = asFailure(error);
  if (code !== 'unexpected' || !(cause instanceof Error)) {
    log('error', 'outage', { code, message });
    return;
  }
  const at = (cause.stack ?? '')
    .split(cause.message || '\0')
    .at(-1)
    ?.match(/(?<=^ {4}at ).*/gm);
  log('error', 'outage', { code, error: cause.name, error_code: errorCode(cause), at: at?.slice(0, 5) });
}
