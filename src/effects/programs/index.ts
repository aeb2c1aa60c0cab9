import type { Family, Program } from '../command.ts';
import { BUILTINS } from './builtins.ts';
import { DATABASES } from './databases.ts';
import { FILES } from './files.ts';
import { FIND } from './find.ts';
import { GIT } from './git.ts';
import { GUARD } from './guard.ts';
import { INTERPRETERS } from './interpreters.ts';
import { MIGRATIONS } from './migrations.ts';
import { PACKAGES } from './packages.ts';
import { READERS } from './readers.ts';
import { SHELLS } from './shells.ts';
import { WRAPPERS } from './wrappers.ts';

export const FAMILIES: readonly Family[] = [
  BUILTINS,
  DATABASES,
  FILES,
  FIND,
  GIT,
  GUARD,
  INTERPRETERS,
  MIGRATIONS,
  PACKAGES,
  READERS,
  SHELLS,
  WRAPPERS,
];

let byName: Map<string, Program> | undefined;

/** `python3.12` is `python`, and `mkfs.ext4` is `mkfs`. */
export function programNamed(name: string): Program | undefined {
  byName ??= new Map(
    FAMILIES.flatMap(Object.entries<Program>).flatMap(([names, program]) =>
      names.split(/\s+/).map((each) => [each, program] as const),
    ),
  );
  if (name.length > 64) return undefined;
  return byName.get(name) ?? byName.get(name.replace(/-?[\d.]+$|(?<=^mkfs)\..*/, ''));
}
