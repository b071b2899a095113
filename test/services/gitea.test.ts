import { test } from 'vitest';
import { expectFaithfulReplay, nodeAgentFile } from './scenario.js';
import { startGitea } from './servers/gitea.js';

const REPOSITORY = '/repos/bot/shop';

test('Gitea replays for gitea-js: an issue is triaged, and a fix is committed to a new branch', async () => {
  const { url, token, api, stop } = await startGitea();
  const isIntact = async () => (await api('GET /user/repos')).length > 0;
  await expectFaithfulReplay({
    config: { upstreams: { gitea: url } },
    agent: nodeAgentFile('gitea.mjs'),
    env: { SERVICE_URL: url },
    credentials: { GITEA_TOKEN: token },
    minted: /^id$/,
    mintedInText: /(?<=issuecomment-|labels\/)\d+/g,
    denied: { tool: `DELETE /api/v1${REPOSITORY}` },
    async reset() {
      if (await isIntact()) await api(`DELETE ${REPOSITORY}`);
      await api('POST /user/repos', { name: 'shop', auto_init: true, readme: 'Default' });
      for (const name of ['bug', 'duplicate'])
        await api(`POST ${REPOSITORY}/labels`, { name, color: '#cc0000' });
      for (const title of ['Checkout times out', 'Cannot pay', 'Add a dark theme'])
        await api(`POST ${REPOSITORY}/issues`, { title, body: `${title}, since Monday.` });
    },
    isIntact,
    stop,
  });
});
