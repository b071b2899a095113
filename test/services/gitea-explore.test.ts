import { expect, test } from 'vitest';
import { makeSuite } from '../support/suite.js';
import { startGitea } from './servers/gitea.js';

// It builds the repository anew, so every id and time differs from those of the take.
const SETUP = `
const headers = { authorization: 'token ' + process.env.GITEA_TOKEN, 'content-type': 'application/json' };
const api = (method, path, body) => fetch(process.argv[2] + path, { method, headers, body: JSON.stringify(body) });
await api('DELETE', '/repos/bot/shop');
await api('POST', '/user/repos', { name: 'shop' });
await api('POST', '/repos/bot/shop/labels', { name: 'bug', color: '#ee0701' });
for (const title of ['Checkout fails', 'Typo in footer', 'Checkout is broken'])
  await api('POST', '/repos/bot/shop/issues', { title });
`;

// $PLAN is a list of [method, path, body]. $LABEL is the id of the label that it has listed.
const AGENT = `
let label;
for (const [method, path, body] of JSON.parse(env.PLAN)) {
  const headers = { authorization: 'token ' + env.GITEA_TOKEN, ...(body && { 'content-type': 'application/json' }) };
  const got = await get('/repos/bot/shop' + path, { method, headers, body: JSON.stringify(body)?.replace('"$LABEL"', label) });
  if (path === '/labels') label = got[0].id;
}
answer('done');
`;

test('explore widens one take on Gitea, whose setup gives everything new ids', async () => {
  const gitea = await startGitea();
  const url = `${gitea.url}/api/v1`;
  const closing = { owner: 'bot', repo: 'shop', index: 3, state: 'closed' };
  const suite = makeSuite(AGENT, {
    files: { 'setup.mjs': SETUP, 'swagger.json': await (await fetch(`${gitea.url}/swagger.v1.json`)).text() },
    config: {
      manifest: 'swagger.json',
      upstreams: { gitea: { url, sandbox: true } },
      setup: [process.execPath, 'setup.mjs', url],
      redact: { env: ['GITEA_TOKEN'] },
    },
    cases: {
      a: {
        input: 'Close the duplicate in bot/shop.',
        expect: { calls: [{ tool: 'issueEditIssue', args: closing }] },
      },
    },
  });
  const does = (line, plan = [], token = gitea.token) =>
    suite.toolreel(line, { env: { GITEA_TOKEN: token, PLAN: JSON.stringify(plan) } });
  const looks = [
    ['GET', '/issues'],
    ['GET', '/labels'],
  ];
  const labelling = (issue) => ['POST', `/issues/${issue}/labels`, { labels: ['$LABEL'] }];
  expect(
    await does('run --record', [...looks, ['GET', '/issues/1'], ['GET', '/issues/1/comments'], labelling(1)]),
  ).toMatchObject({ code: 0 });
  expect(await does('explore --yes')).toMatchObject({ code: 0 });

  const closes = [
    ...looks,
    ['GET', '/issues/3'],
    ['GET', '/issues/3/comments'],
    ['GET', '/issues/3/labels'],
    ['GET', '/milestones'],
    ['PATCH', '/issues/3', { state: 'closed' }],
    ['GET', '/issues/3'],
  ];
  expect(await does('eval --out closes', closes, 'stand-in')).toMatchObject({ code: 0 });
  const [listed, , before, , , , , after] = suite.calls('a/0', 'closes').map(({ result }) => result);
  const { id } = listed.find(({ number }) => number === 3);
  expect([before, after]).toMatchObject([
    { id, state: 'open' },
    { id, state: 'closed' },
  ]);

  const labels = [...looks, labelling(2), ['GET', '/issues/2']];
  expect(await does('run --out red', labels, 'stand-in')).toMatchObject({ code: 1 });
  expect(await does('explore --from red --yes')).toMatchObject({ code: 0 });
  await gitea.stop();
  expect(await does('run --out green', labels, 'stand-in')).toMatchObject({ code: 0 });
  const [, known, , labelled] = suite.calls('a/0', 'green').map(({ result }) => result);
  expect(labelled.labels).toMatchObject([{ id: known[0].id, name: 'bug' }]);
  for (const file of suite.files('recordings')) expect(suite.read(file)).not.toContain(gitea.token);
});
