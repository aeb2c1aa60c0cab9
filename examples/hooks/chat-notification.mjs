// Posts { "text": … } to a chat's incoming webhook when a call waits for a person. Copy it beside config.json:
//   { "name": "chat", "path": "chat-notification.mjs", "on": ["waiting_for_input"],
//     "with": { "webhook": "https://chat.example.com/hooks/…" } }

/** @type {import('loopgrid-claude-code').LifecycleHook['waiting_for_input']} */
export async function waiting_for_input({ with: { webhook }, retry, actor, project, tool, effects, decision_id }) {
  if (retry) return;
  const call = `${tool} (${effects.join(', ')}) in ${project ?? 'a project'}`;
  const { ok, status } = await fetch(webhook, {
    method: 'POST',
    redirect: 'error',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ text: `${actor ?? 'Someone'} waits on ${call}: loopgrid review approve ${decision_id}` }),
  });
  if (!ok) throw new Error(`the chat answered ${status}`);
  return { announce: 'The reviewers have been told in chat.' };
}
