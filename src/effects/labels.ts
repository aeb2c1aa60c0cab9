import picomatch from 'picomatch/posix.js';
import { matchesWildcard } from '../base/text.ts';
import type { Landmarks } from './paths/place.ts';
import type { Label } from './vocabulary.ts';

/** `make deploy*` also names `make -j4 deploy` and `make -C app deploy`. */
export function labelsCommand(
  { commands = [] }: Label,
  program: string,
  name: string,
  args: readonly string[],
): boolean {
  if (commands.length === 0) return false;
  const isOption = (word: string | undefined): boolean => word?.startsWith('-') ?? false;
  const spellings = [
    args,
    args.filter((word) => !isOption(word)),
    args.filter((word, index) => !isOption(word) && !(isOption(args[index - 1]) && !args[index - 1]?.includes('='))),
  ].flatMap((words) => [program.replace(/^\.\//, ''), name].map((first) => [first, ...words].join(' ').toLowerCase()));
  return commands.some((typed) => {
    const pattern = typed.toLowerCase().replace(/\s+/g, ' ').replace(/^\.\//, '');
    return spellings.some((spelling) => matchesWildcard(pattern, spelling));
  });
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
