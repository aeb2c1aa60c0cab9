/** RFC 3161 timestamps over a SHA-256. Load this with `import()`: it brings the ASN.1 schemas. */
import { constants, createHash, randomBytes, verify, X509Certificate } from 'node:crypto';
import { Attribute, id_signedData, SignedData, type SignerInfo } from '@peculiar/asn1-cms';
import { AsnArray, AsnConvert, AsnType, AsnTypeTypes, OctetString } from '@peculiar/asn1-schema';
import { id_ct_tstInfo, MessageImprint, PKIStatus, TimeStampReq, TimeStampResp, TSTInfo } from '@peculiar/asn1-tsp';
import {
  AlgorithmIdentifier,
  BasicConstraints,
  Certificate,
  ExtendedKeyUsage,
  type Extension,
  id_ce_basicConstraints,
  id_ce_certificatePolicies,
  id_ce_extKeyUsage,
  id_ce_keyUsage,
  id_ce_subjectAltName,
  id_kp_timeStamping,
} from '@peculiar/asn1-x509';
import { Failure } from '../base/failure.ts';
import { shortened } from '../base/text.ts';

const SHA256 = '2.16.840.1.101.3.4.2.1';
const DIGESTS: Record<string, string> = {
  [SHA256]: 'sha256',
  '2.16.840.1.101.3.4.2.2': 'sha384',
  '2.16.840.1.101.3.4.2.3': 'sha512',
};
const MESSAGE_DIGEST = '1.2.840.113549.1.9.4';
const RSA_PSS = '1.2.840.113549.1.1.10';
const MOST_CERTIFICATES = 16;
/** Any other critical extension, such as a name constraint, sets a limit that is not checked here, so it fails. */
const UNDERSTOOD: readonly string[] = [
  id_ce_basicConstraints,
  id_ce_certificatePolicies,
  id_ce_extKeyUsage,
  id_ce_keyUsage,
  id_ce_subjectAltName,
];

/** The message finishes a sentence about the timestamp. */
const invalid = (problem: string): Failure => new Failure('timestamp_invalid', problem);
const digest = (algorithm: string, bytes: string | Uint8Array): Buffer => createHash(algorithm).update(bytes).digest();

/** The request's DER, and the nonce that its reply must repeat. */
export function timestampRequest(content: string): { query: Buffer; nonce: Buffer } {
  const nonce = Buffer.concat([Buffer.of(1), randomBytes(16)]); // The first byte keeps the INTEGER positive and minimal.
  const request = new TimeStampReq({
    messageImprint: new MessageImprint({
      hashAlgorithm: new AlgorithmIdentifier({ algorithm: SHA256, parameters: null }),
      hashedMessage: new OctetString(digest('sha256', content)),
    }),
    nonce: new Uint8Array(nonce).buffer,
    certReq: true,
  });
  return { query: Buffer.from(AsnConvert.serialize(request)), nonce };
}

/** What a reply claims, which anyone could have written until `authorityUnder` has passed. */
export class Timestamp {
  readonly time: Date;
  readonly #token: SignedData;
  readonly #content: Buffer;
  readonly #info: TSTInfo;

  /** Fails with `timestamp_invalid` unless `reply` is a TimeStampResp that grants a token. */
  constructor(reply: Uint8Array) {
    try {
      const { status, timeStampToken } = AsnConvert.parse(reply, TimeStampResp);
      if (status.status !== PKIStatus.granted && status.status !== PKIStatus.grantedWithMods) {
        const reason = [...(status.statusString ?? [])].join(' ') || `status ${status.status}`;
        throw invalid(`the authority refused it (${shortened(reason, 200)})`);
      }
      if (timeStampToken?.contentType !== id_signedData) throw new TypeError('no token');
      this.#token = AsnConvert.parse(timeStampToken.content, SignedData);
      const { eContentType, eContent } = this.#token.encapContentInfo;
      if (eContentType !== id_ct_tstInfo || !eContent?.single) throw new TypeError('no TSTInfo');
      this.#content = Buffer.from(eContent.single.buffer);
      this.#info = AsnConvert.parse(this.#content, TSTInfo);
      this.time = new Date(this.#info.genTime.toISOString()); // Throws on a date that is none.
    } catch (error) {
      throw error instanceof Failure ? error : invalid('it is damaged, or is no RFC 3161 reply');
    }
  }

  covers(content: string): boolean {
    const { hashAlgorithm, hashedMessage } = this.#info.messageImprint;
    return hashAlgorithm.algorithm === SHA256 && digest('sha256', content).equals(Buffer.from(hashedMessage.buffer));
  }

  answers(nonce: Buffer): boolean {
    return this.#info.nonce !== undefined && nonce.equals(Buffer.from(this.#info.nonce));
  }

  /**
   * The subject of the certificate that signed the token. It must be for timestamping and lead to one of `trusted`, as
   * things stood at the token's time, so that a token outlives its certificate. Revocation is not checked.
   */
  authorityUnder(trusted: readonly X509Certificate[]): string {
    try {
      const carried = [...(this.#token.certificates ?? [])]
        .slice(0, MOST_CERTIFICATES)
        .flatMap(({ certificate }) => (certificate ? [Buffer.from(AsnConvert.serialize(certificate))] : []));
      const known = [...trusted, ...carried.map((der) => new X509Certificate(der))];
      const [signature, ...others] = this.#token.signerInfos;
      const signer = signature && others.length === 0 && known.find((each) => signed(each, signature, this.#content));
      if (!signer) throw invalid('its signature does not verify');
      if (!isForTimestamping(signer)) throw invalid('its signer’s certificate is not for timestamping');
      if (!leadsTo(trusted, signer, known, this.time)) {
        throw invalid('its signer has no chain to the given CA that was valid at its time');
      }
      return (signer.subject ?? '').replaceAll('\n', ', ');
    } catch (error) {
      throw error instanceof Failure ? error : invalid('its signature or a certificate in it is damaged');
    }
  }
}

class AttributeSet extends AsnArray<Attribute> {}
AsnType({ type: AsnTypeTypes.Set, itemType: Attribute })(AttributeSet);

/** RFC 5652 §5.4: the signature is over the attributes, tagged as a SET, and they hold the content's digest. */
function signed({ publicKey }: X509Certificate, info: SignerInfo, content: Buffer): boolean {
  const algorithm = DIGESTS[info.digestAlgorithm.algorithm];
  if (!algorithm) throw invalid('it is signed over a hash other than SHA-256, SHA-384 or SHA-512');
  const claimed = info.signedAttrs?.find(({ attrType }) => attrType === MESSAGE_DIGEST)?.attrValues[0];
  if (!claimed || !/^(rsa|ec$)/.test(publicKey.asymmetricKeyType ?? '')) return false;
  const attributes = Buffer.from(AsnConvert.serialize(new AttributeSet(info.signedAttrs)));
  const padding = info.signatureAlgorithm.algorithm === RSA_PSS ? constants.RSA_PKCS1_PSS_PADDING : undefined;
  return (
    digest(algorithm, content).equals(Buffer.from(AsnConvert.parse(claimed, OctetString).buffer)) &&
    verify(algorithm, attributes, { key: publicKey, padding }, Buffer.from(info.signature.buffer))
  );
}

function extensionsOf({ raw }: X509Certificate): Extension[] {
  return [...(AsnConvert.parse(raw, Certificate).tbsCertificate.extensions ?? [])];
}

function extensionOf(certificate: X509Certificate, id: string): Extension | undefined {
  return extensionsOf(certificate).find(({ extnID }) => extnID === id);
}

/** RFC 3161 §2.3: its one extended usage, and critical. Else any web server under the same CA could sign a time. */
function isForTimestamping(certificate: X509Certificate): boolean {
  const usage = extensionOf(certificate, id_ce_extKeyUsage);
  return !!usage?.critical && AsnConvert.parse(usage.extnValue, ExtendedKeyUsage).join() === id_kp_timeStamping;
}

/** Breadth first, taking each certificate once, so that a token full of cross-signed ones cannot stall the search. */
function leadsTo(
  trusted: readonly X509Certificate[],
  signer: X509Certificate,
  known: readonly X509Certificate[],
  time: Date,
): boolean {
  const reached = new Map<X509Certificate, number>([[signer, 0]]);
  for (const [certificate, depth] of reached) {
    const current = new Date(certificate.validFrom) <= time && time <= new Date(certificate.validTo);
    if (!current) continue;
    if (trusted.includes(certificate)) return true;
    if (extensionsOf(certificate).some(({ critical, extnID }) => critical && !UNDERSTOOD.includes(extnID))) continue;
    for (const issuer of known) {
      if (!reached.has(issuer) && issued(issuer, certificate, depth)) reached.set(issuer, depth + 1);
    }
  }
  return false;
}

/** `between` counts the CAs that lie between this issuer and the signer. */
function issued(issuer: X509Certificate, certificate: X509Certificate, between: number): boolean {
  if (!issuer.ca || !certificate.checkIssued(issuer) || !certificate.verify(issuer.publicKey)) return false;
  const limits = extensionOf(issuer, id_ce_basicConstraints);
  return between <= ((limits && AsnConvert.parse(limits.extnValue, BasicConstraints).pathLenConstraint) ?? between);
}
