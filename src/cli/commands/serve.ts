import { type Command, InvalidArgumentError, Option } from 'commander';
import { Failure } from '../../base/failure.ts';
import type { Binding } from '../../server/listener.ts';
import { osUser, wholeNumber } from '../context.ts';
import { readText } from '../files.ts';
import { print } from '../output.ts';
import { type LocationOptions, locationOf, withLocationOptions, withServer } from '../team.ts';

interface Options extends LocationOptions {
  port: number;
  host: string;
  tlsCert?: string;
  tlsKey?: string;
  behindTlsProxy?: boolean;
  requestTimeout: number;
}

export function addServeCommand(program: Command): void {
  withLocationOptions(program.command('serve').description('run a team’s Core'))
    .option('--port <n>', '0 picks a free one', between(0, 65_535), 8000)
    .option('--host <address>', 'any but loopback needs TLS, here or in a proxy', '127.0.0.1')
    .option('--tls-cert <file>', 'the certificate chain, in PEM')
    .option('--tls-key <file>', 'its private key, in PEM')
    .addOption(
      new Option('--behind-tls-proxy', 'a proxy ends TLS and sets X-Forwarded-For').conflicts(['tlsCert', 'tlsKey']),
    )
    .option('--request-timeout <seconds>', 'how long a client has to send a request', between(1, 3600), 30)
    .action((options: Options) =>
      withServer(({ serve }) =>
        serve({
          host: options.host,
          port: options.port,
          tls: tlsOf(options),
          behindProxy: options.behindTlsProxy ?? false,
          requestTimeoutMs: options.requestTimeout * 1000,
          location: locationOf(options),
          operator: osUser(),
          onAdminKey: (secret) => print(`The admin key of workspace default, shown only this once: ${secret}`),
        }),
      ),
    );
}

function tlsOf({ tlsCert, tlsKey }: Options): Binding['tls'] {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  const [cert, key] = [tlsCert, tlsKey].map((file) => file && readText(file));
  if (cert && key) return { cert, key };
  throw new Failure('bad_input', 'TLS needs a certificate and its key. Give --tls-cert and --tls-key, neither empty.');
}

export function between(least: number, most: number): (typed: string) => number {
  return (typed) => {
    const number = wholeNumber(typed);
    if (number >= least && number <= most) return number;
    throw new InvalidArgumentError(`Use a whole number from ${least} to ${most}.`);
  };
}
