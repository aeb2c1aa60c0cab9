/** Where `get_evidence` saves. A repository can hold links, so none may lead the server to write elsewhere. */
import { lstatSync, mkdirSync, readdirSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { Failure } from '../src/base/failure.ts';
import { ancestors, createOnce, physicalPath } from '../src/base/files.ts';

export const BUNDLE_SUFFIX = '-evidence.zip';

/** The path for a bundle, in a folder that exists and whose bundles git ignores. `setting` is the operator's. */
export function bundlePath(projectRoot: string, setting: string, name: string): string {
  const root = physicalPath(projectRoot);
  const folder = resolve(root, setting);
  const file = join(folder, `${basename(name)}${BUNDLE_SUFFIX}`);
  // Above the project, links are the operator's own, such as /tmp on macOS.
  const inProject = [...ancestors(folder)].filter((path) => path !== root && [...ancestors(path)].includes(root));
  for (const path of inProject) requireKind(path, 'isDirectory');
  requireKind(file, 'isFile');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const ignore = join(folder, '.gitignore');
  requireKind(ignore, 'isFile');
  // In a folder that holds other things, only the bundles are hidden.
  const shared = readdirSync(folder).some((entry) => !entry.endsWith(BUNDLE_SUFFIX) && entry !== '.gitignore');
  const rules = createOnce(ignore, shared ? `*${BUNDLE_SUFFIX}\n` : '*\n')
    .toString()
    .trim()
    .split(/\s*\n/);
  const last = rules.findLast((rule) => rule === '*' || rule === `*${BUNDLE_SUFFIX}` || rule.startsWith('!'));
  if (last === undefined || last.startsWith('!')) {
    throw new Failure('refused', `${ignore} would let git see the bundle. End it with the line *${BUNDLE_SUFFIX}.`);
  }
  return file;
}

function requireKind(path: string, kind: 'isDirectory' | 'isFile'): void {
  if (lstatSync(path, { throwIfNoEntry: false })?.[kind]() !== false) return;
  const expected = kind === 'isFile' ? 'file' : 'folder';
  throw new Failure('refused', `${path} is a link, or is not a ${expected}. Remove it, or set LOOPGRID_EVIDENCE_DIR.`);
}
