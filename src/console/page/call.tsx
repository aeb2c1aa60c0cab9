/** A call's real input, and a reviewer's ruling on it. */
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { isRecord } from '../../base/text.ts';
import type { Summary } from '../../evidence/summary.ts';
import type { CallInput } from '../shapes.ts';
import { send } from './client.ts';
import { useAction, useData, useSession } from './data.ts';
import { Notice, Text, Waiting } from './parts.tsx';

const RETRY_MS = 5000;

export function Call({ summary, onRuled }: { summary: Summary; onRuled?: (approved: boolean) => void }): VNode {
  const { viewer } = useSession();
  const pending = summary.review?.status === 'pending';
  // The transcript may lag, and a developer may share the input later.
  const input = useData<CallInput>(`/decisions/${summary.decision_id}/input`, undefined, (data) =>
    pending && !(data && 'value' in data) ? RETRY_MS : undefined,
  );
  const { data } = input;
  return (
    <>
      <Waiting on={input} />
      {data &&
        ('value' in data ? (
          <Input value={data.value} />
        ) : (
          <Notice tone={pending ? 'ask' : 'plain'} of={`The input is not shown: ${data.missing}.`} />
        ))}
      {pending && viewer.may_review && data && (
        <Ruling id={summary.decision_id} shown={'value' in data} onRuled={onRuled} />
      )}
    </>
  );
}

/** Every field, whole and wrapped: nothing can lie out of sight behind a scroll bar. */
function Input({ value }: { value: unknown }): VNode {
  const fields: [string, unknown][] = isRecord(value) ? Object.entries(value) : [['input', value]];
  return (
    <figure class="input">
      <dl>
        {fields.map(([name, field]) => (
          <div key={name}>
            <dt>
              <Text of={name} />
            </dt>
            <dd>
              <pre>
                <Text lines of={typeof field === 'string' ? field : JSON.stringify(field, null, 2)} />
              </pre>
            </dd>
          </div>
        ))}
      </dl>
      <figcaption>✓ Matches the call’s signed commitment</figcaption>
    </figure>
  );
}

/** Two steps, because the queue is live: a call that arrives under the pointer must not take the click. */
function Ruling({ id, shown, onRuled }: { id: string; shown: boolean; onRuled?: (approved: boolean) => void }): VNode {
  const { refresh } = useSession();
  const [choice, setChoice] = useState<{ approve: boolean; saw_input: boolean }>();
  const reason = useRef<HTMLInputElement>(null);
  const { busy, problem, run } = useAction();
  useEffect(() => reason.current?.focus(), [choice]);
  if (!choice) {
    return (
      <div class="actions">
        <button type="button" class="primary" onClick={() => setChoice({ approve: true, saw_input: shown })}>
          {shown ? 'Approve' : 'Approve unseen'}
        </button>
        <button type="button" onClick={() => setChoice({ approve: false, saw_input: shown })}>
          Reject
        </button>
      </div>
    );
  }
  const submit = (event: Event): void => {
    event.preventDefault();
    run(async () => {
      await send(`/decisions/${id}/review`, { ...choice, reason: reason.current?.value ?? '' });
      onRuled?.(choice.approve);
      refresh();
    });
  };
  return (
    <form class="ruling" onSubmit={submit}>
      <label>
        {choice.approve ? 'Reason, for the evidence (optional)' : 'Reason, which Claude is told (optional)'}
        <input ref={reason} maxLength={1000} autocomplete="off" />
      </label>
      <Notice tone="bad" of={problem} />
      <div class="actions">
        <button type="submit" class={choice.approve ? 'primary' : 'danger'} disabled={busy}>
          {choice.approve ? 'Confirm approval' : 'Confirm rejection'}
        </button>
        <button type="button" onClick={() => setChoice(undefined)}>
          Cancel
        </button>
      </div>
    </form>
  );
}
