import { EFFECTS, type Effect } from '../effects/vocabulary.ts';
import { type Policy, type Rule, TAMPER_RULE } from './policy.ts';

/** One rule for each effect, named after it, so that a policy can replace any one of them. */
const RISKS: Rule[] = Object.entries(EFFECTS)
  .filter(([effect, { risk }]) => risk !== 'none' && effect !== 'guard.tamper')
  .map(([effect, { risk }]) => ({
    id: effect.replace(/[._]/g, '-'),
    effects: [effect],
    verdict: risk === 'serious' ? 'ask' : 'block',
  }));

const LOCAL_WORK: Effect[] = ['shell.inspect', 'file.read', 'file.write', 'file.clean', 'git.change'];

export const SHIPPED_POLICIES: readonly Policy[] = [
  { id: 'default', default: 'allow', labels: {}, rules: [TAMPER_RULE, ...RISKS] },
  {
    id: 'strict',
    default: 'ask',
    labels: {},
    rules: [TAMPER_RULE, ...RISKS, { id: 'local-work', effects: LOCAL_WORK, verdict: 'allow' }],
  },
];

export function shippedPolicy(id: string): Policy | undefined {
  return SHIPPED_POLICIES.find((policy) => policy.id === id);
}
