import { test } from 'node:test';
import { assertEffects } from '../support/effects.ts';

test('the effects of secret stores and key tools', () => {
  assertEffects({
    'secret.read': [
      'vault kv get secret/db',
      'op read op://shop/db/password',
      'bw get password shop',
      'pass shop/db',
      'doppler secrets',
      'sops -d secrets.enc.yaml',
      'gpg --armor --export-secret-keys me > key.asc',
      'security find-generic-password -s shop -w',
      'openssl rsa -in server.key -text',
    ],
    'secret.write': [
      'vault kv metadata delete secret/db',
      'pass rm shop/db',
      'ssh-keygen -t ed25519 -f ~/.ssh/id_ed25519 -N ""',
      'ssh-copy-id host',
    ],
    'git.discard': ['op run -- git reset --hard', 'doppler run --command "git reset --hard"'],
    harmless: [
      'vault status',
      'DB=$(op read op://shop/db/password) npm test',
      'doppler run -- npm test',
      'pass ls',
      'gpg --list-secret-keys',
      'openssl rand -hex 32',
      'openssl x509 -in cert.pem -noout -text',
      'openssl rsa -in server.key -pubout',
      'openssl req -x509 -newkey rsa:2048 -keyout key.pem -out cert.pem',
      'ssh-keygen -lf ~/.ssh/id_ed25519.pub',
      'ssh-keygen -t ed25519 -f /tmp/key',
      'ssh-add -l',
    ],
  });
});
