import assert from 'node:assert/strict';
import { test } from 'node:test';
import { matchesWildcard, nearest, visible } from '../../src/base/text.ts';
import { fc } from '../support/property.ts';

test('a wildcard pattern matches what the equivalent regular expression matches', () => {
  const over = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
  fc.assert(
    fc.property(over('a', 'b', '*'), over('a', 'b'), (pattern, text) => {
      assert.equal(matchesWildcard(pattern, text), new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(text));
    }),
    { numRuns: 3000 },
  );
});

test('escape sequences and direction overrides are made visible, and other text is left alone', () => {
  assert.equal(visible('a\u001b[2Jb\u202ec\nd\u009b é😀'), 'a\\u{1b}[2Jb\\u{202e}c\\nd\\u{9b} é😀');
});

test('the nearest name is suggested', () => {
  assert.equal(nearest('Blok', ['allow', 'ask', 'review', 'block']), 'block');
});
