import type { Route } from '../route.ts';
import { CALL_ROUTES } from './calls.ts';
import { DECISION_ROUTES } from './decisions.ts';
import { HELD_CALL_ROUTES } from './held-calls.ts';
import { INTEGRITY_ROUTES } from './integrity.ts';
import { KEY_ROUTES } from './keys.ts';
import { POLICY_ROUTES } from './policies.ts';
import { REVIEW_ROUTES } from './reviews.ts';
import { SYSTEM_ROUTES } from './system.ts';
import { WORKSPACE_ROUTES } from './workspaces.ts';

export const ROUTES: readonly Route[] = [
  ...SYSTEM_ROUTES,
  ...WORKSPACE_ROUTES,
  ...KEY_ROUTES,
  ...CALL_ROUTES,
  ...HELD_CALL_ROUTES,
  ...DECISION_ROUTES,
  ...REVIEW_ROUTES,
  ...POLICY_ROUTES,
  ...INTEGRITY_ROUTES,
];
