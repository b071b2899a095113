import 'reflect-metadata';
import { createPrivateKey, KeyObject, randomBytes, webcrypto } from 'node:crypto';
import { chmodSync, existsSync, linkSync, rmSync } from 'node:fs';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { createSecureContext, type SecureContext } from 'node:tls';
import * as x509 from '@peculiar/x509';
import { codeOf, messageOf, ToolreelError } from '../../../base/errors.js';
import { writeAtomically } from '../../../base/files/atomic.js';
import { displayPath } from '../../../base/files/display-path.js';
import { readText } from '../../../base/files/text.js';
import { remembering } from '../../../base/remember.js';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 86_400_000;
const OWNER_ONLY = 0o600;

const newKeys = (): Promise<webcrypto.CryptoKeyPair> =>
  webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
const keyPem = (key: webcrypto.CryptoKey): string =>
  String(KeyObject.from(key).export({ type: 'pkcs8', format: 'pem' }));

function validity(days: number): {
  serialNumber: string;
  notBefore: Date;
  notAfter: Date;
  signingAlgorithm: typeof ALGORITHM;
} {
  const now = Date.now();
  return {
    serialNumber: `01${randomBytes(12).toString('hex')}`,
    notBefore: new Date(now - DAY_MS),
    notAfter: new Date(now + days * DAY_MS),
    signingAlgorithm: ALGORITHM,
  };
}

/** The key and its certificate share one file, so that of two processes that start together, one wins whole. */
async function createAuthority(file: string): Promise<void> {
  const keys = await newKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    ...validity(3650),
    name: `CN=Toolreel project CA ${randomBytes(4).toString('hex')}`,
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  const draft = `${file}.${randomBytes(4).toString('hex')}`;
  writeAtomically(draft, `${keyPem(keys.privateKey)}${certificate.toString('pem')}\n`, { mode: OWNER_ONLY });
  try {
    linkSync(draft, file);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(draft);
  }
}

/** The project's own CA. Only the processes that Toolreel starts are told to trust it. */
export interface Authority {
  certificateFile: string;
  certificate: string;
  contextFor(hostname: string): Promise<SecureContext>;
}

async function readAuthority(file: string): Promise<[webcrypto.CryptoKey, x509.X509Certificate]> {
  try {
    chmodSync(file, OWNER_ONLY);
    const text = readText(file);
    const key = createPrivateKey(text).export({ type: 'pkcs8', format: 'der' });
    const certificate = new x509.X509Certificate(text.slice(text.indexOf('-----BEGIN CERTIFICATE')));
    return [await webcrypto.subtle.importKey('pkcs8', key, ALGORITHM, false, ['sign']), certificate];
  } catch (error) {
    throw new ToolreelError(
      'invalid_file',
      `${displayPath(file)}: cannot be used (${messageOf(error)})`,
      'Delete it, and Toolreel makes a new CA.',
      { cause: error },
    );
  }
}

export async function openAuthority(dataDir: string): Promise<Authority> {
  const [keyFile, certificateFile] = [join(dataDir, 'ca-key.pem'), join(dataDir, 'ca.pem')];
  if (!existsSync(keyFile)) await createAuthority(keyFile);
  const [signingKey, issuer] = await readAuthority(keyFile);
  const certificate = `${issuer.toString('pem')}\n`;
  writeAtomically(certificateFile, certificate);

  const keys = await newKeys();
  const contextFor = remembering(async (hostname) => {
    const leaf = await x509.X509CertificateGenerator.create({
      ...validity(365),
      subject: 'CN=Toolreel',
      issuer: issuer.subject,
      publicKey: keys.publicKey,
      signingKey,
      // Python's strict mode asks for each of these.
      extensions: [
        new x509.SubjectAlternativeNameExtension([{ type: isIP(hostname) ? 'ip' : 'dns', value: hostname }]),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
        await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey),
      ],
    });
    return createSecureContext({ key: keyPem(keys.privateKey), cert: leaf.toString('pem') });
  });
  return { certificateFile, certificate, contextFor };
}
