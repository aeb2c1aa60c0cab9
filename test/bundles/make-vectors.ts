/** Writes the bundles of docs/vectors under new keys. The published ones pin the format: run it only to change that. */
import { join } from 'node:path';
import { ROOT, write } from '../support/scratch.ts';
import { attestedAnew, edited, pack, SESSION, story, unpack } from './support.ts';

const put = (name, content) => write(join(ROOT, 'docs', 'vectors', name), content);
const { ledger, ran, denied } = await story();
const stranger = await story();
put('public-key.pem', await ledger.pem());
const checkpoint = await ledger.renewCheckpoint();
put('checkpoint.txt', checkpoint);
const one = unpack(await ledger.export(denied));
const opened = unpack(await ledger.exportAll(ran, { checkpoint }));
const { 'bundle-attestation.json': _, ...unattested } = one;
const anew = (...edit) => pack(attestedAnew(edited(...edit), ledger.privateKey));

const vectors = [
  ['decision', 'valid', 'One denied call.', pack(one)],
  [
    'disclosed',
    'valid',
    'Witnesses to the checkpoint, an opened result and the policy text.',
    pack(opened),
    'checkpoint.txt',
  ],
  ['decision', 'checkpoint_mismatch', 'It does not reach the checkpoint.', pack(one), 'checkpoint.txt'],
  ['stranger', 'untrusted_key', 'Intact under another key.', await stranger.ledger.export(stranger.denied)],
  ['truncated', 'malformed', 'The ZIP is cut short.', pack(one).subarray(0, 500)],
  ['unattested', 'attestation_invalid', 'The attestation was removed.', pack(unattested)],
  ['report-edited', 'attestation_invalid', 'The report was changed.', pack({ ...one, 'report.html': 'Allowed' })],
  [
    'event-edited',
    'chain_broken',
    'A verdict was changed, and the real key attested anew.',
    anew(one, 'events.jsonl', (events) => Object.assign(events[1].payload, { decision: 'auto_allowed' })),
  ],
  [
    'witness-edited',
    'chain_broken',
    'A witness has a false content hash; attested anew.',
    anew(opened, 'chain-witness.jsonl', ([{ proof }]) => Object.assign(proof, { content_hash: '0'.repeat(64) })),
  ],
  [
    'start-dropped',
    'decision_incomplete',
    'The first event is gone; attested anew.',
    anew(one, 'events.jsonl', (events) => events.shift()),
  ],
  [
    'summary-edited',
    'statement_mismatch',
    'The summary has a false state; attested anew.',
    anew(one, 'summaries.jsonl', ([summary]) => Object.assign(summary, { state: 'succeeded' })),
  ],
  [
    'opening-edited',
    'disclosure_mismatch',
    'Another value is disclosed; attested anew.',
    anew(opened, 'openings.jsonl', ([opening]) => Object.assign(opening, { value: 'harmless' })),
  ],
];
await ledger.core.rotateKey('ada', false);
await ledger.call();
const rotated = await ledger.export(SESSION);
vectors.push(
  ['session-rotated', 'valid', 'A session of four calls across a change of key.', rotated],
  [
    'handover-edited',
    'handover_invalid',
    'A handover was moved; attested anew.',
    anew(unpack(rotated), 'key-handovers.jsonl', ([handover]) =>
      Object.assign(handover, { chain_hash: '0'.repeat(64) }),
    ),
  ],
);
for (const [name, , , bytes] of vectors) put(`${name}.zip`, bytes);
const lines = vectors.map(([name, result, about, , checkpoint]) => ({
  bundle: `${name}.zip`,
  checkpoint,
  result,
  about,
}));
put('bundles.jsonl', lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
