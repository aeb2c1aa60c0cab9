import type { Route } from '../route.ts';
import { CALL_ROUTES } from './calls.ts';
import { SYSTEM_ROUTES } from './system.ts';

export const ROUTES: readonly Route[] = [...SYSTEM_ROUTES, ...CALL_ROUTES];
