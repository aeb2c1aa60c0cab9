import { type Policy, TAMPER_RULE } from './policy.ts';

export const DEFAULT_POLICY_ID = 'default';

export const SHIPPED_POLICIES: readonly Policy[] = [
  { id: DEFAULT_POLICY_ID, default: 'allow', labels: {}, rules: [TAMPER_RULE] },
];

export function shippedPolicy(id: string): Policy | undefined {
  return SHIPPED_POLICIES.find((policy) => policy.id === id);
}
