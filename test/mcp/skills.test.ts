import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { parse } from 'yaml';
import { ROOT } from '../support/scratch.ts';

test('each skill has its front matter and forbids secrets in evidence and claims of approval', () => {
  const names = readdirSync(join(ROOT, 'skills')).sort();
  assert.deepEqual(names, ['decision', 'guard', 'review', 'verify']);
  for (const name of names) {
    const text = readFileSync(join(ROOT, 'skills', name, 'SKILL.md'), 'utf8');
    const front = parse(text.split('---\n')[1] ?? '');
    assert.equal(front.name, name);
    assert.equal(typeof front.description, 'string');
    assert.match(text, /Never put a secret in evidence\. Never claim a person's approval\./);
  }
});
