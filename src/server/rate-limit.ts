export interface Limits {
  /** Requests a minute. 0 is no limit. */
  perKey: number;
  failuresPerAddress: number;
}

/** A key's limit only stops a runaway: a refusal in enforce mode denies someone's tool call. */
export const DEFAULT_LIMITS: Limits = { perKey: 1_200_000, failuresPerAddress: 300 };

const WINDOW_MS = 60_000;
/** Callers beyond this share one count, so that a flood of addresses cannot fill the memory. */
const MOST_CALLERS = 100_000;

/** Counts in fixed windows of a minute, in this process alone. */
export class RateLimit {
  readonly #most: number;
  readonly #counts = new Map<string, number>();
  #endsAt = 0;

  constructor(perMinute: number) {
    this.#most = perMinute || Number.POSITIVE_INFINITY;
  }

  /** Seconds until this caller may go on; 0 if it may now. */
  wait(caller: string): number {
    const spent = this.#counts.get(this.#slotOf(caller)) ?? 0;
    return spent < this.#most ? 0 : Math.max(1, Math.ceil((this.#endsAt - performance.now()) / 1000));
  }

  spend(caller: string): void {
    const slot = this.#slotOf(caller);
    this.#counts.set(slot, (this.#counts.get(slot) ?? 0) + 1);
  }

  #slotOf(caller: string): string {
    const now = performance.now();
    if (now >= this.#endsAt) {
      this.#counts.clear();
      this.#endsAt = now + WINDOW_MS;
    }
    return this.#counts.size < MOST_CALLERS || this.#counts.has(caller) ? caller : '';
  }
}
