import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freshName, inAnyOrder, perform, runClient, worded } from './variant.mjs';

const { env } = process;
const home = mkdtempSync(join(tmpdir(), 'kubectl-'));
process.on('exit', () => rmSync(home, { recursive: true }));

const cluster = { server: env.SERVICE_URL, 'certificate-authority': env.SERVICE_CA };
const kubeconfig = {
  clusters: [{ name: 'test', cluster }],
  users: [{ name: 'bot', user: { token: env.KUBE_TOKEN } }],
  contexts: [{ name: 'test', context: { cluster: 'test', user: 'bot', namespace: 'default' } }],
  'current-context': 'test',
};
writeFileSync(join(home, 'config'), JSON.stringify(kubeconfig));
const kubectl = (line, ...more) =>
  runClient(env.CLIENT, [...line.split(' '), ...more], {
    env: { HOME: home, KUBECONFIG: join(home, 'config') },
  });

// Go uses no proxy for loopback, unless the kubeconfig names one.
if (env.TOOLREEL_SESSION)
  kubectl(
    'config set-cluster test',
    `--proxy-url=${env.HTTPS_PROXY}`,
    `--certificate-authority=${env.SSL_CERT_FILE}`,
  );

await perform({
  async task() {
    const before = await inAnyOrder({
      deployment: () => kubectl('get deployment web -o json'),
      table: () => kubectl('get deployments'),
      settings: () => kubectl('get configmap settings -o json'),
      secret: () => Object.keys(kubectl('get secret database -o json').data),
    });
    const name = freshName('incident');
    const summary = worded(
      'The web pods ran out of memory',
      'Out of memory under load',
      'Too few replicas for the sale',
      'Pods were "OOMKilled"',
    );
    const created = kubectl(`create configmap ${name} -o json`, `--from-literal=summary=${summary}`);
    const stored = kubectl('create secret generic mail', `--from-literal=relay=${env.MAIL_RELAY}`);
    const scaled = kubectl('scale deployment web --replicas=3');
    const cause = worded(
      'Scaled up for the sale',
      'More replicas to bear the load',
      'Added capacity',
      'Up from two replicas',
    );
    const annotated = kubectl('annotate deployment web', `kubernetes.io/change-cause=${cause}`);
    const after = await inAnyOrder({
      deployment: () => kubectl('get deployment web -o json'),
      incident: () => kubectl(`get configmap ${name} -o json`),
      all: () => kubectl('get configmaps -o name'),
    });
    const deleted = kubectl(`delete configmap ${name}`);
    return { before, created, stored, scaled, annotated, after, deleted };
  },
  wrongId: () => kubectl('get deployment worker -o json'),
  remove: () => kubectl('delete deployment web'),
});
