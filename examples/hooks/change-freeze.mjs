// Refuses calls with certain effects between two times. Copy it beside config.json, and declare it:
//   { "name": "freeze", "path": "change-freeze.mjs", "required": true,
//     "with": { "from": "2027-12-20T00:00Z", "until": "2028-01-03T00:00Z", "effects": ["cloud.", "deploy"] } }

/** A mistyped date throws, so that a required freeze refuses and does not lapse in silence. */
function isFrozen({ from, until }) {
  const [start, end] = [Date.parse(from), Date.parse(until)];
  if (!(start < end)) throw new Error('"from" and "until" must be times, in that order');
  return start <= Date.now() && Date.now() < end;
}

/** @type {import('loopgrid-claude-code').LifecycleHook['session_start']} */
export function session_start({ with: freeze, decided }) {
  if (!isFrozen(freeze)) return;
  const notice = `A change freeze holds until ${freeze.until}.`;
  return { announce: notice, context: [decided.context, notice].filter(Boolean).join('\n') };
}

/** @type {import('loopgrid-claude-code').LifecycleHook['call_start']} */
export function call_start({ with: freeze, effects }) {
  const frozen = effects.find((effect) => freeze.effects.some((prefix) => effect.startsWith(prefix)));
  if (frozen && isFrozen(freeze)) return { proceed: false, reason: `${frozen} is frozen until ${freeze.until}.` };
}
