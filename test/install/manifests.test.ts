import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../support/scratch.ts';

const read = (file: string) => JSON.parse(readFileSync(join(ROOT, file), 'utf8'));
const manifest = read('package.json');

// `npm ci` accepts some differences. Claude Code then installs no dependency at all, and still reports success.
test('the lockfile lists exactly the dependencies of package.json', () => {
  const locked = read('package-lock.json').packages[''];
  for (const kind of ['dependencies', 'devDependencies', 'optionalDependencies']) {
    assert.deepEqual(locked[kind], manifest[kind], `${kind}: run \`npm install --package-lock-only\``);
  }
});

// Any of these makes npm run an inner install for a git URL, which breaks under --global.
test('the package has no script that npm runs to prepare a git dependency', () => {
  const preparing = ['build', 'prepare', 'prepack', 'preinstall', 'install', 'postinstall'];
  assert.deepEqual(
    preparing.filter((name) => name in manifest.scripts),
    [],
  );
});

// Claude Code updates a plugin only when this version changes.
test('the plugin has the package’s version', () => {
  assert.equal(read('.claude-plugin/plugin.json').version, manifest.version);
});
