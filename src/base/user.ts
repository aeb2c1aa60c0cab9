import { userInfo } from 'node:os';

export function osUser(): string {
  try {
    return userInfo().username;
  } catch {
    return `uid:${process.getuid?.()}`; // A container may run a user that has no name.
  }
}
