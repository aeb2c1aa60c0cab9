/** Milliseconds since this process started, whatever the wall clock does. `performance` would cost a hook 0.7 ms to load. */
export function uptimeMs(): number {
  return process.uptime() * 1000;
}
