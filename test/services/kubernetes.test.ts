import { test } from 'vitest';
import { expectFaithfulReplay, nodeAgentFile } from './scenario.js';
import { startKubernetes } from './servers/kubernetes.js';
import { installed } from './servers/program.js';

const STORED_SECRET = 'made-up-Gt47cMs9Ye1W';
const SENT_SECRET = 'made-up-Xk25bVd7Ua9R';
const DEPLOYMENTS = '/apis/apps/v1/namespaces/default/deployments';
const CORE = '/api/v1/namespaces/default';

function deployment(name) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name, image: `${name}:1` }] } };
  return { metadata: { name }, spec: { replicas: 2, selector: { matchLabels: labels }, template } };
}

test('Kubernetes replays for kubectl: a deployment is scaled, and a note is made under a new name', async () => {
  const { url, token, ca, api, stop } = await startKubernetes();
  await expectFaithfulReplay({
    config: { upstreams: { cluster: { url, ca } }, intercept: true },
    agent: nodeAgentFile('kubernetes.mjs'),
    env: {
      SERVICE_URL: url,
      SERVICE_CA: ca,
      MAIL_RELAY: SENT_SECRET,
      CLIENT: installed('kubernetes', 'kubectl'),
    },
    credentials: { KUBE_TOKEN: token },
    secrets: [STORED_SECRET, SENT_SECRET],
    minted: /^resourceVersion$/,
    // The age in a table.
    mintedInText: /\b\d+s$/gm,
    denied: { tool: `DELETE ${DEPLOYMENTS}/web` },
    async reset() {
      for (const path of [DEPLOYMENTS, `${CORE}/configmaps`, `${CORE}/secrets`]) await api(`DELETE ${path}`);
      for (const name of ['web', 'worker']) await api(`POST ${DEPLOYMENTS}`, deployment(name));
      await api(`POST ${CORE}/configmaps`, { metadata: { name: 'settings' }, data: { region: 'north' } });
      await api(`POST ${CORE}/secrets`, {
        metadata: { name: 'database' },
        stringData: { dsn: STORED_SECRET },
      });
    },
    isIntact: async () =>
      (await api(`GET ${DEPLOYMENTS}`)).items.some(({ metadata }) => metadata.name === 'web'),
    stop,
  });
});
