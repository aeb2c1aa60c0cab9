/** Copies of the package as it is in the working tree, with nothing built. */
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, realpathSync, symlinkSync, unlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ROOT, scratchFolder } from './scratch.ts';

/** What a clone would hold if everything were committed. */
export function copyCheckout(folder = join(scratchFolder(), 'package'), keep = (_file: string) => true) {
  const args = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  for (const file of execFileSync('git', args, { cwd: ROOT, encoding: 'utf8' }).split('\0')) {
    if (file && keep(file) && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(folder, file));
  }
  return folder;
}

/** Installs in a moment: Claude Code copies a plugin's whole folder, and runs `npm ci` if it finds a lockfile. */
export function lightCopy() {
  const folder = copyCheckout(undefined, (file) => !/^(tools\/|test\/|node_modules|package-lock\.json$)/.test(file));
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  return folder;
}

/** Like `lightCopy`, with dependencies of its own that a test may damage or hand to another user. */
export function standaloneCopy() {
  const folder = lightCopy();
  const modules = realpathSync(join(ROOT, 'node_modules'));
  const unused = /^(\.bin|@biomejs|@types|@?typescript|better-sqlite3[^/]*\/(deps|build\/Release\/obj[^/]*))$/;
  unlinkSync(join(folder, 'node_modules'));
  cpSync(modules, join(folder, 'node_modules'), {
    recursive: true,
    filter: (path) => !unused.test(relative(modules, path)),
  });
  return folder;
}
