/** What Windows names like files and is not: the environment and the registry. PowerShell, cmd and reg share these. */
import type { Scope } from '../scope.ts';
import type { Effect } from '../vocabulary.ts';

const USUAL = new Map([
  ['SYSTEMROOT', 'C:/Windows'],
  ['WINDIR', 'C:/Windows'],
  ['SYSTEMDRIVE', 'C:'],
  ['HOMEDRIVE', ''],
  ['PROGRAMFILES', 'C:/Program Files'],
  ['PROGRAMFILES(X86)', 'C:/Program Files (x86)'],
  ['PROGRAMDATA', 'C:/ProgramData'],
  ['ALLUSERSPROFILE', 'C:/ProgramData'],
  ['PUBLIC', 'C:/Users/Public'],
  ['COMSPEC', 'cmd'],
]);

export const REGISTRY: RegExp = /^((.*\\)?registry::|hk(lm|cu|cr|u|cc):|cert:)/i;
/** Drives that last only as long as the shell. */
export const SESSION_DRIVE: RegExp = /^(env|variable|alias|function):/i;

export function environment(scope: Scope, spelt: string): string {
  const name = spelt.toUpperCase();
  if (name === 'HOMEPATH') return scope.home;
  if (name === 'ONEDRIVE') return `${scope.home}/onedrive`;
  return scope.own(name)?.join(' ') ?? USUAL.get(name) ?? scope.values(name).join(' ');
}

/** Setting one of the user's own keys is like changing a program's preferences. */
export function registryEffect(key: string, deletes: boolean): Effect {
  if (!/^((.*\\)?registry::)?(hkcu|hkey_current_user|cert:.?currentuser.my)/i.test(key)) return 'system.write';
  if (/[\\/](run(once)?|winlogon|command processor)([\\/]|$)/i.test(key)) return 'system.profile';
  return deletes ? 'system.write' : 'shell.run';
}
