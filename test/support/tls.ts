import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

/** A certificate for localhost that is its own private CA. It is written to the project as api-ca.pem. */
export function privateCertificate(project) {
  const [key, cert] = [project.path('api-key.pem'), project.path('api-ca.pem')];
  const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=DNS:localhost'];
  const keyType = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes'];
  execFileSync(
    'openssl',
    ['req', '-x509', '-days', '2', ...keyType, ...subject, '-keyout', key, '-out', cert],
    { stdio: 'ignore' },
  );
  return { key: readFileSync(key), cert: readFileSync(cert) };
}
