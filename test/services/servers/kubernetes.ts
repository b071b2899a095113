import { createPublicKey } from 'node:crypto';
import { Agent, fetch } from 'undici';
import { onTestFinished } from 'vitest';
import { makeProject } from '../../support/project.js';
import { privateCertificate } from '../../support/tls.js';
import { answersOk, freePorts, installed, jsonApi, startServer } from './program.js';

/** An API server with no nodes or controllers, for the length of a test. `api` calls it as an administrator. */
export async function startKubernetes() {
  const token = 'made-up-kube-Pw63hNz8Qr2Vx';
  const home = makeProject({ 'tokens.csv': `${token},bot,bot,system:masters\n` });
  const { cert, key } = privateCertificate(home);
  home.write('public-key.pem', createPublicKey(key).export({ type: 'spki', format: 'pem' }));
  const [port, clientPort, peerPort] = await freePorts(3);
  const [url, store] = [`https://localhost:${port}`, `http://127.0.0.1:${clientPort}`];
  const options = { cwd: home.dir, env: { HOME: home.dir } };
  const dispatcher = new Agent({ connect: { ca: cert } });
  onTestFinished(() => dispatcher.destroy());
  const api = jsonApi(url, { authorization: `Bearer ${token}` }, (target, request) =>
    fetch(target, { ...request, dispatcher }),
  );

  const etcdFlags = [
    `--listen-client-urls=${store}`,
    `--advertise-client-urls=${store}`,
    `--listen-peer-urls=http://127.0.0.1:${peerPort}`,
    '--unsafe-no-fsync',
  ];
  const etcd = await startServer(
    installed('kubernetes', 'etcd'),
    etcdFlags,
    options,
    answersOk(`${store}/health`),
  );
  const flags = [
    `--etcd-servers=${store}`,
    `--secure-port=${port}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    '--tls-cert-file=api-ca.pem',
    '--tls-private-key-file=api-key.pem',
    '--token-auth-file=tokens.csv',
    '--service-account-key-file=public-key.pem',
    '--service-account-signing-key-file=api-key.pem',
    `--service-account-issuer=${url}`,
    '--service-cluster-ip-range=10.0.0.0/24',
    '--endpoint-reconciler-type=none',
    '--disable-admission-plugins=ServiceAccount',
  ];
  const isReady = () => api('GET /api/v1/namespaces/default');
  const server = await startServer(installed('kubernetes', 'kube-apiserver'), flags, options, isReady);
  return {
    url,
    token,
    api,
    ca: home.path('api-ca.pem'),
    stop: () => Promise.all([server.stop(), etcd.stop()]),
  };
}
