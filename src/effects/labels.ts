import picomatch from 'picomatch/posix.js';
import { matchesWildcard } from '../base/text.ts';
import type { Landmarks } from './paths/place.ts';
import type { Label } from './vocabulary.ts';

/** Options that are known to take the next word, which is then no subcommand. */
const TAKES_VALUE = /^(-[Cjw]|--(prefix|dir|directory|cwd|workspace|filter|jobs))$/;

/**
 * `make deploy*` also names `make -j4 deploy` and `make -C app deploy`. A match is `possible` if it rests on a guess:
 * that a word is an option's value, or that a program in some folder is the one of that name.
 */
export function labelsCommand(
  { commands = [] }: Label,
  programs: { certain: string[]; possible: string[] },
  args: readonly string[],
): 'certain' | 'possible' | undefined {
  if (commands.length === 0) return undefined;
  const patterns = commands.map((typed) => typed.toLowerCase().replace(/\s+/g, ' ').replace(/^\.\//, ''));
  const operands = (takesValue: RegExp): string[] =>
    args.filter((word, index) => !word.startsWith('-') && !takesValue.test(args[index - 1] ?? ''));
  const named = (firsts: string[], spellings: (readonly string[])[]): boolean =>
    spellings
      .flatMap((words) => firsts.map((first) => [first.replace(/^\.\//, ''), ...words].join(' ').toLowerCase()))
      .some((spelling) => patterns.some((pattern) => matchesWildcard(pattern, spelling)));
  const spellings = [args, args.filter((word) => !word.startsWith('-')), operands(TAKES_VALUE)];
  if (named(programs.certain, spellings)) return 'certain';
  return named(programs.possible, [...spellings, operands(/^-[^=]*$/)]) ? 'possible' : undefined;
}

const matchers = new WeakMap<readonly string[], picomatch.Matcher>();

/** A glob is relative to the project, or starts with `/` or `~/`. Naming a folder names what the glob has in it. */
export function labelsPath(globs: readonly string[] | undefined, path: string, { home, projects }: Landmarks): boolean {
  if (!globs) return false;
  const tidied = globs.map((glob) => glob.replaceAll('\\', '/').replace(/^\.\//, '').replace(/\/$/, ''));
  const matches =
    matchers.get(globs) ??
    picomatch(
      tidied.flatMap((glob) => [glob, `${glob}/**`]),
      { dot: true, nocase: true, flags: 'is' },
    );
  matchers.set(globs, matches);
  const from = (folder: string, prefix: string): string[] =>
    path.startsWith(`${folder}/`) ? [prefix + path.slice(folder.length + 1)] : [];
  const relative = projects.flatMap((project) => from(project, ''));
  return (
    [path, ...from(home, '~/'), ...relative].some((spelling) => matches(spelling)) ||
    relative.some((folder) => tidied.some((glob) => glob.startsWith(`${folder.replace(/\/\*$/, '')}/`)))
  );
}
