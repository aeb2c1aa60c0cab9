import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ContentInfo, SignedData } from '@peculiar/asn1-cms';
import { AsnConvert } from '@peculiar/asn1-schema';
import { TimeStampResp } from '@peculiar/asn1-tsp';
import { Timestamp, timestampRequest } from '../../src/evidence/timestamp.ts';
import { Ledger } from '../support/ledger.ts';
import { Scratch, write } from '../support/scratch.ts';
import { authority, CA, certify, openssl, pem, reply, TSA } from './authority.ts';

certify('root', CA);
certify('stranger', CA);
certify('middle', CA, 'root');
certify('ec', TSA, 'middle');
certify('rsa', TSA, 'middle', { key: 'rsa:2048' });
const granted = (query, signer = 'ec') => reply(query, signer, { chain: 'middle' });
const trust = (name) => [new X509Certificate(readFileSync(pem(name)))];

async function recorded() {
  const scratch = new Scratch();
  const ledger = new Ledger(scratch.home);
  await ledger.call();
  ledger.close();
  const file = join(scratch.folder, 'note');
  const verify = (...args) => scratch.cli(['verify', '--checkpoint', file, ...args]);
  return { scratch, file, verify };
}

for (const signer of ['rsa', 'ec']) {
  test(`a timestamp signed with ${signer} is kept, and verifies here and with openssl`, async (t) => {
    const { scratch, file, verify } = await recorded();
    await scratch.ok(['checkpoint', '--out', file, '--tsa', await authority(t, (query) => granted(query, signer))]);
    assert.match(String(openssl('ts -verify -CAfile root.pem', '', '-data', file, '-in', `${file}.tsr`)), /: OK/);
    assert.match((await verify()).stdout, /^VERIFIED.*note holds.*could have rewritten.*signature was not checked/s);
    write(file, `\ufeff${readFileSync(file)}— witness.example AAAAAAAA\n`.replaceAll('\n', '\r\n'));
    assert.match(
      (await verify('--tsa-ca', pem('root'))).stdout,
      /^VERIFIED.*Timestamped.*cannot have rewritten it since/s,
    );
    const { timestamp } = JSON.parse((await verify('--tsa-ca', pem('root'), '--json')).stdout).checkpoints[1];
    assert.equal(timestamp.authority, `CN=${signer}`);
    assert.ok(Math.abs(Date.now() - Date.parse(timestamp.time)) < 120_000);
  });
}

test('a timestamp that is for another note, from a stranger, cut short or removed fails verification', async (t) => {
  const { scratch, file, verify } = await recorded();
  const fails = async (cause, ...args) => {
    const { status, stdout } = await verify(...args);
    assert.equal(status, 2);
    assert.match(stdout, cause);
  };
  await scratch.ok(['checkpoint', '--out', file, '--tsa', await authority(t, granted)]);
  await fails(/no chain to the given CA/, '--tsa-ca', pem('stranger'));
  assert.match((await verify('--tsa-ca', file)).stderr, /not a list of certificates/);
  const earlier = readFileSync(`${file}.tsr`);
  await scratch.ok(['checkpoint', '--out', file]);
  await fails(/is missing/, '--tsa-ca', pem('root'));
  write(`${file}.tsr`, earlier);
  await fails(/for another checkpoint/);
  await fails(/"valid":false/, '--json');
  write(`${file}.tsr`, earlier.subarray(0, 200));
  await fails(/damaged/);
});

test('when the authority fails or replays, the checkpoint is written, no timestamp is, and the exit is 1', async (t) => {
  const { scratch, file } = await recorded();
  for (const [answer, cause] of [
    [() => 503, /HTTP 503/],
    [() => '<html>', /no RFC 3161 reply/],
    [(query) => reply(query, 'ec', { digests: 'sha512' }), /refused it \(.*not supported/],
    [() => granted(timestampRequest('other').query), /another checkpoint/],
    [() => granted(timestampRequest(readFileSync(file, 'utf8')).query), /nonce/],
  ]) {
    rmSync(file, { force: true });
    const { status, stderr } = await scratch.cli(['checkpoint', '--out', file, '--tsa', await authority(t, answer)]);
    assert.match(stderr, cause);
    assert.deepEqual([status, existsSync(file), existsSync(`${file}.tsr`)], [1, true, false]);
  }
});

test('options that make no sense alone are refused', async (t) => {
  const scratch = new Scratch();
  assert.match((await scratch.cli(['checkpoint', '--tsa', await authority(t, granted)])).stderr, /Add --out/);
  assert.match((await scratch.cli(['verify', '--tsa-ca', pem('root')])).stderr, /Add --checkpoint/);
});

test('no changed byte moves a verified timestamp to another time or note', () => {
  const bytes = granted(timestampRequest('note').query);
  const [{ time }, trusted] = [new Timestamp(bytes), trust('root')];
  const start = bytes.indexOf(time.toISOString().replace(/\D/g, '').slice(0, 14));
  assert.ok(start > 0);
  assert.equal(new Timestamp(bytes).authorityUnder(trusted), 'CN=ec');
  for (let index = 0; index < bytes.length; index += index < start + 16 ? 1 : 13) {
    const changed = Buffer.from(bytes);
    changed[index] ^= 1;
    let claims = null;
    try {
      const timestamp = new Timestamp(changed);
      claims = [timestamp.authorityUnder(trusted), timestamp.time, timestamp.covers('note')];
    } catch (error) {
      assert.equal(error.code, 'timestamp_invalid');
    }
    if (claims) assert.deepEqual(claims, ['CN=ec', time, true]);
  }
});

test('a signer must be for timestamping, in date, and under CAs that could issue it', () => {
  const { query } = timestampRequest('note');
  const under = (issuer, options) =>
    new Timestamp(reply(query, certify('leaf', TSA, issuer, options), { chain: issuer }));
  assert.equal(under('middle').authorityUnder(trust('root')), 'CN=leaf');
  certify('short', `${CA},pathlen:0`);
  for (const [timestamp, root] of [
    [under('middle', { days: -1 }), 'root'],
    [under(certify('no-ca', 'basicConstraints=CA:false', 'root')), 'root'],
    [under(certify('limited', `${CA}\nnameConstraints=critical,permitted;DNS:a.example`, 'root')), 'root'],
    [under(certify('deep', CA, 'short')), 'short'],
  ])
    assert.throws(() => timestamp.authorityUnder(trust(root)), /no chain/);

  // `openssl ts` will not sign with such a certificate, so the token is signed anew as plain CMS.
  const response = AsnConvert.parse(granted(query), TimeStampResp);
  const { eContentType, eContent } = AsnConvert.parse(response.timeStampToken.content, SignedData).encapContentInfo;
  for (const usage of ['critical,serverAuth', 'timeStamping', 'critical,timeStamping,serverAuth']) {
    certify('web', `extendedKeyUsage=${usage}`, 'root');
    const sign = `cms -sign -binary -nodetach -outform DER -signer web.pem -inkey web.key -econtent_type ${eContentType}`;
    response.timeStampToken = AsnConvert.parse(openssl(sign, Buffer.from(eContent.single.buffer)), ContentInfo);
    const timestamp = new Timestamp(Buffer.from(AsnConvert.serialize(response)));
    assert.throws(() => timestamp.authorityUnder(trust('root')), /not for timestamping/);
  }
});
