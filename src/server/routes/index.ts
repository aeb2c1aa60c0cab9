import type { Route } from '../route.ts';
import { CALL_ROUTES } from './calls.ts';
import { KEY_ROUTES } from './keys.ts';
import { SYSTEM_ROUTES } from './system.ts';
import { WORKSPACE_ROUTES } from './workspaces.ts';

export const ROUTES: readonly Route[] = [...SYSTEM_ROUTES, ...WORKSPACE_ROUTES, ...KEY_ROUTES, ...CALL_ROUTES];
