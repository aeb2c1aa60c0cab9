import type { Family, Program } from '../command.ts';
import { BUILTINS } from './builtins.ts';
import { CLOUD } from './cloud.ts';
import { CONTAINERS } from './containers.ts';
import { DATABASES } from './databases.ts';
import { FILES } from './files.ts';
import { FIND } from './find.ts';
import { FORGES } from './forges.ts';
import { GIT } from './git.ts';
import { GUARD } from './guard.ts';
import { HOSTING } from './hosting.ts';
import { INFRASTRUCTURE } from './infrastructure.ts';
import { INTERPRETERS } from './interpreters.ts';
import { KUBERNETES } from './kubernetes.ts';
import { MIGRATIONS } from './migrations.ts';
import { NETWORK } from './network.ts';
import { PACKAGES } from './packages.ts';
import { PUBLISHING } from './publishing.ts';
import { READERS } from './readers.ts';
import { SECRETS } from './secrets.ts';
import { SHELLS } from './shells.ts';
import { SYSTEM } from './system.ts';
import { WINDOWS } from './windows.ts';
import { WRAPPERS } from './wrappers.ts';

export const FAMILIES: readonly Family[] = [
  BUILTINS,
  CLOUD,
  CONTAINERS,
  DATABASES,
  FILES,
  FIND,
  FORGES,
  GIT,
  GUARD,
  HOSTING,
  INFRASTRUCTURE,
  INTERPRETERS,
  KUBERNETES,
  MIGRATIONS,
  NETWORK,
  PACKAGES,
  PUBLISHING,
  READERS,
  SECRETS,
  SHELLS,
  SYSTEM,
  WINDOWS,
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
