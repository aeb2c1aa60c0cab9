/** The public types of lifecycle hooks. They depend on nothing, so that a consumer type-checks without Node's. */

/** What a hook may set at each point. Any other field of its answer is ignored. */
export interface HookDecisions {
  session_start: { proceed?: boolean; reason?: string; context?: string; announce?: string };
  call_start: { proceed?: boolean; reason?: string };
  waiting_for_input: { question?: string; announce?: string };
  state_changed: Record<never, never>;
  session_end: { announce?: string };
}

export type HookPoint = keyof HookDecisions;

/** Never tool text, a path, an environment value or a key. */
export interface HookFacts {
  instance: string | null;
  /** The operating system's user, or on a team Core the owner of the calling key. */
  actor: string | null;
  /** Claude Code names it only when a session starts. */
  model: string | null;
  mode: string | null;
  /** The project's `name`, if the operator gave one. */
  project: string | null;
  project_id: string | null;
  session_sha256: string | null;
  tool?: string | null;
  effects?: string[];
  verdict?: string | null;
  decision_id?: string;
  /** At `waiting_for_input`: this call repeats one that is waiting already. */
  retry?: boolean;
  /** At `state_changed`. */
  change?: 'reviewed' | 'finished' | 'needs_reconciliation';
  /** The review's status if `reviewed`, else the call's state. */
  state?: string | null;
}

export interface HookContext<Point extends HookPoint = HookPoint> extends HookFacts {
  point: Point;
  /** The entry's own `with`. */
  with: Record<string, unknown>;
  /** What the hooks before this one set. */
  decided: HookDecisions[Point];
}

// biome-ignore lint/suspicious/noConfusingVoidType: a function with no return statement must fit.
type Answer<Point extends HookPoint> = HookDecisions[Point] | null | void;

/** A hook module's exports. */
export type LifecycleHook = {
  [Point in HookPoint]?: (context: HookContext<Point>) => Answer<Point> | Promise<Answer<Point>>;
};

export interface ServeHookOptions {
  /** By default a free one. It listens on 127.0.0.1 only: put a TLS proxy in front for other machines. */
  port?: number;
  /** The bearer token that callers must send. If the key is given it must not be empty or undefined. */
  token?: string;
}

export interface ServedHook {
  url: string;
  close(): Promise<void>;
}
