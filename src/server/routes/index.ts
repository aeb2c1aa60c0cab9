import type { Route } from '../route.ts';
import { CALL_ROUTES } from './calls.ts';
import { DECISION_ROUTES } from './decisions.ts';
import { INTEGRITY_ROUTES } from './integrity.ts';
import { POLICY_ROUTES } from './policies.ts';
import { REVIEW_ROUTES } from './reviews.ts';

export const ROUTES: readonly Route[] = [
  ...CALL_ROUTES,
  ...DECISION_ROUTES,
  ...REVIEW_ROUTES,
  ...POLICY_ROUTES,
  ...INTEGRITY_ROUTES,
];
