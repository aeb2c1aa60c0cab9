import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { replaceFile } from '../../src/base/files.ts';
import { KeyFile } from '../../src/core/key-file.ts';
import { SigningKey } from '../../src/evidence/keys.ts';
import { scratchFolder } from '../support/scratch.ts';

test('a key file that is old enough not to be read again is still seen to be replaced, and to go', (t) => {
  const path = join(scratchFolder(), 'key.pem');
  const keys = new KeyFile(path);
  const later = Date.now() + 3_600_000;
  t.mock.method(Date, 'now', () => later);
  const { id } = keys.continuing(undefined).publicKey;
  assert.equal(keys.continuing(id).publicKey.id, id);
  replaceFile(path, SigningKey.generatePem());
  assert.throws(() => keys.continuing(id), { code: 'key_unavailable' });
  rmSync(path);
  assert.equal(keys.held(), undefined);
});
