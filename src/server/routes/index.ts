import type { Route } from '../route.ts';
import { CALL_ROUTES } from './calls.ts';

export const ROUTES: readonly Route[] = [...CALL_ROUTES];
