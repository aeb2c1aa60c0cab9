/** Where a path lies, which is what decides how much it matters to change it. */
import { matchesWildcard } from '../../base/text.ts';
import { isOpen } from '../placeholders.ts';
import * as names from './names.ts';

export type Place =
  /** The marker, the state folder or the installed plugin. */
  | 'guard'
  /** The root, a home folder or a folder that the system cannot do without. */
  | 'vital'
  /** The project itself, a folder around it, or its history. */
  | 'whole_project'
  | 'claude_settings'
  | 'profile'
  | 'disk'
  | 'system'
  | 'outside'
  | 'unknown'
  | 'project'
  | 'regenerable'
  | 'temporary'
  | 'stream';

/** The folders by which paths are placed: absolute, physical and with forward slashes. */
export interface Landmarks {
  home: string;
  projects: readonly string[];
  plugin: readonly string[];
}

const isWithin = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder === '/' ? '/' : `${folder}/`);
const isPattern = (name: string): boolean => /[*?[]/.test(name);

/** Trailing names that match everything in their folder. What may be empty counts: `dir/$UNSET` is `dir/`. */
const EVERYTHING = /^(\*+|\*\.\*|\.\*|\.\[[!^]\.\]\*|\.\?\?\*|[\ufdd0\ufdd2-\ufdd4*]+)$/;

/** As the shell would, a pattern matches a hidden name only if it starts with a dot. */
function nameMatches(pattern: string, name: string): boolean {
  if (!isPattern(pattern)) return pattern === name;
  if (name.startsWith('.') && !pattern.startsWith('.')) return false;
  const loose = pattern.replace(/\[[^\]]{0,64}\]|\?/g, '*');
  return (/[^*]/.test(loose) || pattern.includes('*')) && matchesWildcard(loose, name);
}

/** Whether `path`, which may be a pattern, names `target` or a folder around it. */
function covers(path: string, target: string): boolean {
  if (!isPattern(path)) return isWithin(target, path);
  const wanted = target.split('/');
  return path.split('/').every((name, index) => nameMatches(name, wanted[index] ?? '/'));
}

function withoutEverything(path: string): string {
  const parts = path.split('/');
  while (EVERYTHING.test(parts.at(-1) ?? '')) parts.pop();
  return parts.join('/') || '/';
}

/** The rest of the path after a home folder: this user's, or anyone's. */
export function inHome(path: string, { home }: Landmarks): string | undefined {
  const own = home.toLowerCase();
  const folder = isWithin(path, own) ? own : names.SOMEONES_HOME.exec(path)?.[0];
  return folder === undefined ? undefined : path.slice(folder.length + 1);
}

export function isSecret(spelt: string, landmarks: Landmarks): boolean {
  const path = spelt.toLowerCase();
  const name = path.slice(path.lastIndexOf('/') + 1);
  if (/^(\.[^*]|id_)/.test(name) && names.TYPICAL_SECRETS.some((secret) => nameMatches(name, secret))) return true;
  const bare = path.replace(/(?<=[^/])\*$/, '');
  return names.isSecretName(bare, inHome(bare, landmarks));
}

/** The state folder holds the signing key and the salts. Its config, and a project's marker, may be read. */
export function isGuardSecret(spelt: string, landmarks: Landmarks): boolean {
  const path = spelt.toLowerCase();
  const [, hidden, first, ...rest] =
    `/${inHome(path, landmarks) ?? /\.loopgrid\/claude-code(\/.*)?$/.exec(path)?.[0]}`.split('/');
  if (!hidden || !nameMatches(hidden, '.loopgrid') || (first && !nameMatches(first, 'claude-code'))) return false;
  return !['config.json', 'guard'].includes(rest.join('/'));
}

/** `spelt` is absolute and tidy, or starts with a placeholder. Letter case is ignored, as macOS and Windows do. */
export function place(spelt: string, landmarks: Landmarks): Place {
  const path = spelt.toLowerCase();
  if (names.STREAM.test(path)) return 'stream';
  if (isGuard(path, landmarks)) return 'guard';
  if (names.CLAUDE_SETTINGS.test(path) && !holdsPlugin(path, landmarks)) return 'claude_settings';
  if (!path.startsWith('/')) return names.CACHE.test(path) ? 'regenerable' : 'unknown';
  if (names.DISK.test(path)) return 'disk';

  const folder = withoutEverything(path);
  const fromHome = inHome(folder, landmarks);
  const projects = landmarks.projects.map((project) => project.toLowerCase());
  const vital =
    fromHome === '' ||
    /^\/[a-z]$/.test(folder) ||
    [landmarks.home.toLowerCase(), ...names.VITAL].some((target) => covers(folder, target));
  const whole = projects.some((project) => covers(folder, project));
  // What is unknown is only perhaps everything, which is a reason to ask and not to block.
  if ((vital || whole) && isOpen(path)) return 'unknown';
  if (vital && folder !== '/tmp') return 'vital';
  if (whole) return 'whole_project';
  if (holdsPlugin(path, landmarks)) return 'guard';
  if (fromHome !== undefined && names.PROFILE.test(fromHome)) return 'profile';

  const project = projects.find((candidate) => isWithin(folder, candidate));
  if (project) return placeInProject(path.slice(project.length + 1));
  if (fromHome !== undefined) return placeInHome(fromHome);
  if (names.TEMPORARY.test(folder)) return 'temporary';
  if (names.SYSTEM_CACHE.test(path)) return 'regenerable';
  if (names.SYSTEM.test(path)) return 'system';
  return names.CACHE.test(path) ? 'regenerable' : 'outside';
}

function isGuard(path: string, { plugin }: Landmarks): boolean {
  const parts = path.split('/');
  return (
    parts.some((name) => nameMatches(name, '.loopgrid') && !name.startsWith('.*')) ||
    (/enabled|claude-code/.test(parts.at(-1) ?? '') &&
      nameMatches(parts.at(-1) ?? '', 'claude-code.enabled') &&
      /\ufdd1\/[^/]*$|^[^*]*$/.test(path)) ||
    plugin.some((folder) => isWithin(path, folder.toLowerCase()))
  );
}

function holdsPlugin(path: string, { plugin }: Landmarks): boolean {
  return path.startsWith('/') && plugin.some((folder) => covers(path, folder.toLowerCase()));
}

function placeInProject(relative: string): Place {
  // A search for .git finds the project's own too.
  const [top = '', ...rest] = relative.replace(/^(\ufdd1|\*\*)\//, '').split('/');
  if (nameMatches(top, '.git') && names.HISTORY.test(rest.join('/'))) return 'whole_project';
  const regenerable = [names.CACHE, names.BUILD_OUTPUT, names.BUILD_FILE].some((pattern) => pattern.test(relative));
  return regenerable ? 'regenerable' : 'project';
}

function placeInHome(relative: string): Place {
  if (names.HOME_TEMPORARY.test(relative)) return 'temporary';
  // Under a hidden folder, node_modules holds installed programs.
  return names.HOME_CACHE.test(relative) || (names.CACHE.test(relative) && !relative.startsWith('.'))
    ? 'regenerable'
    : 'outside';
}
