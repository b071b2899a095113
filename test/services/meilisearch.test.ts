import { expect, test } from 'vitest';
import { makeProject } from '../support/project.js';
import { freePort } from '../support/suite.js';
import { expectFaithfulReplay, nodeAgentFile } from './scenario.js';
import { answersOk, installed, jsonApi, startServer } from './servers/program.js';

const MASTER_KEY = 'made-up-master-Vb72kQx9Lm4Tz';
const ARTICLES = [
  { id: 'vpn', title: 'VPN setup on a laptop', text: 'Ask the help desk to enrol it.' },
  { id: 'refunds', title: 'The refund policy', text: 'Our policy for a refund is thirty days.' },
  { id: 'printer', title: 'Printing', text: 'Use the second floor.' },
];

test('Meilisearch replays for its client: reworded searches, and a new article whose task is polled', async () => {
  const [home, address] = [makeProject(), `127.0.0.1:${await freePort()}`];
  const url = `http://${address}`;
  const { stop } = await startServer(
    installed('meilisearch'),
    ['--no-analytics', '--http-addr', address, '--master-key', MASTER_KEY],
    { cwd: home.dir, env: { HOME: home.dir } },
    answersOk(`${url}/health`),
  );
  const api = jsonApi(url, { authorization: `Bearer ${MASTER_KEY}` });

  await expectFaithfulReplay({
    config: { upstreams: { search: url } },
    agent: nodeAgentFile('meilisearch.mjs'),
    env: { SERVICE_URL: url },
    credentials: { MEILI_API_KEY: MASTER_KEY },
    secrets: (await api('GET /keys')).results.map(({ key }) => key),
    minted: /^(uid|taskUid|processingTimeMs|duration)$/,
    denied: { tool: 'DELETE /indexes/articles/documents/vpn' },
    async reset() {
      await api('DELETE /indexes/articles');
      await api('PUT /indexes/articles/settings/stop-words', ['a', 'for', 'on', 'the']);
      const { taskUid } = await api('POST /indexes/articles/documents?primaryKey=id', ARTICLES);
      await expect.poll(async () => (await api(`GET /tasks/${taskUid}`)).status).toBe('succeeded');
    },
    isIntact: async () =>
      (await api('GET /indexes/articles/documents')).results.some(({ id }) => id === 'vpn'),
    stop,
  });
});
