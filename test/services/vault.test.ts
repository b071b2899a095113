import { test } from 'vitest';
import { makeProject } from '../support/project.js';
import { freePort } from '../support/suite.js';
import { expectFaithfulReplay, nodeAgentFile } from './scenario.js';
import { installed, jsonApi, startServer } from './servers/program.js';

const ROOT_TOKEN = 'made-up-root-Jd92mXq4Tn7Kp';
const DATABASE = { user: 'shop', password: 'made-up-Lr58wYc3Bv', signing: 'q8Zr3Kx7Vn2Lp9Tw4Yb6Hd1M' };
/** Every token that Vault issues begins so. */
const ISSUED_TOKEN = 'hvs.';

test('Vault replays for its command: secrets are read, a grant is stored, and a token is issued and used', async () => {
  const [home, address] = [makeProject(), `127.0.0.1:${await freePort()}`];
  const url = `http://${address}`;
  const api = jsonApi(`${url}/v1`, { 'x-vault-token': ROOT_TOKEN });
  const { stop } = await startServer(
    installed('vault'),
    [
      'server',
      '-dev',
      '-dev-no-store-token',
      `-dev-root-token-id=${ROOT_TOKEN}`,
      `-dev-listen-address=${address}`,
    ],
    { cwd: home.dir, env: { HOME: home.dir } },
    () => api('GET /secret/config'),
  );
  await api('PUT /sys/policies/acl/reader', {
    policy: 'path "secret/data/apps/*" { capabilities = ["read"] }',
  });
  const namesIn = (folder) =>
    api(`GET /secret/metadata/${folder}?list=true`).then(
      ({ data }) => data.keys,
      () => [],
    );

  await expectFaithfulReplay({
    config: { upstreams: { vault: url } },
    agent: nodeAgentFile('vault.mjs'),
    env: { SERVICE_URL: url, CLIENT: installed('vault') },
    credentials: { VAULT_TOKEN: ROOT_TOKEN },
    secrets: [DATABASE.password, DATABASE.signing, ISSUED_TOKEN],
    denied: { tool: 'DELETE /v1/secret/metadata/apps/database' },
    async reset() {
      for (const folder of ['apps', 'grants'])
        for (const name of await namesIn(folder)) await api(`DELETE /secret/metadata/${folder}/${name}`);
      await api('PUT /secret/data/apps/database', { data: DATABASE });
      await api('PUT /secret/data/apps/mail', { data: { host: 'mail.example' } });
    },
    isIntact: async () => (await namesIn('apps')).includes('database'),
    stop,
  });
});
