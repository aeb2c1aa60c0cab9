import type { Family, Program } from '../command.ts';
import { BUILTINS } from './builtins.ts';
import { CLOUD } from './cloud.ts';
import { CONTAINERS } from './containers.ts';
import { FILES } from './files.ts';
import { FIND } from './find.ts';
import { FORGES } from './forges.ts';
import { GIT } from './git.ts';
import { GUARD } from './guard.ts';
import { HOSTING } from './hosting.ts';
import { INFRASTRUCTURE } from './infrastructure.ts';
import { KUBERNETES } from './kubernetes.ts';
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
  FILES,
  FIND,
  GIT,
  GUARD,
  PACKAGES,
  READERS,
  SHELLS,
  WINDOWS,
  WRAPPERS,
  CLOUD,
  CONTAINERS,
  FORGES,
  HOSTING,
  INFRASTRUCTURE,
  KUBERNETES,
  NETWORK,
  PUBLISHING,
  SECRETS,
  SYSTEM,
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
