import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { makePrivateFolder } from '../base/files.ts';

const PROGRAMS = ['/usr/bin/mkfifo', '/bin/cat', '/bin/sleep'];

/**
 * Starts the resident gate for the Claude Code that started this process, whose id is how its hooks find it.
 * Without it, or if it fails, each hook starts a process of its own. Pipes behave differently outside Linux.
 */
export function startResident(pluginData: string, onError: (error: unknown) => void): void {
  if (process.platform !== 'linux' || !PROGRAMS.every(existsSync)) return;
  makePrivateFolder(pluginData);
  for (const name of readdirSync(pluginData)) {
    const owner = /^warm-(\d+)/.exec(name)?.[1];
    if (owner && !existsSync(`/proc/${owner}`)) remove(join(pluginData, name));
  }
  const folder = join(pluginData, `warm-${process.ppid}`);
  const worker = new Worker(join(import.meta.dirname, 'resident.cjs'), { workerData: folder });
  worker.on('error', onError).on('exit', () => remove(folder));
  worker.unref();
  process.on('exit', () => remove(folder));
}

/** Moved away first: a hook that opened a pipe's name after its removal would make a plain file there. */
function remove(folder: string): void {
  try {
    renameSync(folder, `${folder}.gone`);
    rmSync(`${folder}.gone`, { recursive: true, force: true });
  } catch {
    // It has gone already, or the next session removes it.
  }
}
