/** Serves a bare repository read-only on loopback. Git's smart protocol is needed: installers clone shallowly. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, resolve } from 'node:path';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';

export interface GitServer {
  /** Ends in `.git`, which is how Claude Code tells a repository from a marketplace file. */
  url: string;
  close(): void;
}

const ADVERTISEMENT_HEADER = '001e# service=git-upload-pack\n0000';

function uploadPack(repository: string, req: IncomingMessage, res: ServerResponse): void {
  const advertise = req.method === 'GET';
  const flags = advertise ? ['--stateless-rpc', '--advertise-refs'] : ['--stateless-rpc'];
  const git = spawn('git', ['-c', 'uploadpack.allowAnySHA1InWant=true', 'upload-pack', ...flags, repository], {
    env: { PATH: process.env.PATH },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const abortOnError = (error: Error | null) => {
    if (error) res.destroy(error);
  };
  git.on('error', abortOnError);

  res.writeHead(200, { 'content-type': `application/x-git-upload-pack-${advertise ? 'advertisement' : 'result'}` });
  if (advertise) res.write(ADVERTISEMENT_HEADER);
  else pipeline(req.headers['content-encoding'] === 'gzip' ? req.pipe(createGunzip()) : req, git.stdin, abortOnError);
  pipeline(git.stdout, res, abortOnError);
}

export async function serveGit(bareRepository: string): Promise<GitServer> {
  const repository = resolve(bareRepository);
  const path = `/${encodeURIComponent(basename(repository, '.git'))}.git`;
  const routes = [`GET ${path}/info/refs?service=git-upload-pack`, `POST ${path}/git-upload-pack`];
  const server = createServer((req, res) => {
    if (routes.includes(`${req.method} ${req.url}`)) uploadPack(repository, req, res);
    else res.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const { port } = server.address() as AddressInfo;
  return { url: `http://127.0.0.1:${port}${path}`, close: () => server.close().closeAllConnections() };
}
