import { afterEach, expect, test, vi } from 'vitest';
import { makeRecording, Reply, sending } from '../../support/in-memory.js';

afterEach(() => void vi.useRealTimers());

/** Records the path on each API, the older with one more read. Replay gets that read only if the takes agree. */
async function replayedFromBoth([older, newer], ...path) {
  const recording = makeRecording();
  const withEnds = (api) => (request) => (request.path.startsWith('/only') ? 'served' : api(request));
  vi.useFakeTimers({ toFake: ['Date'], now: Date.parse('2027-01-04T10:00:00Z') });
  await recording.record(withEnds(older), sending(...path, 'GET /only/older'));
  vi.setSystemTime(Date.parse('2027-01-05T12:00:00Z'));
  await recording.record(withEnds(newer), sending(...path, 'GET /only/newer'));
  const { answers } = await recording.replay(sending(...path, 'GET /only/newer', 'GET /only/older'));
  return { answers, agree: answers.length === path.length + 2 };
}

const UUIDS = ['1f', '5b', '9a', 'c4'].map((lead) => `${lead}ca18a5-fde1-1e05-0581-b53bf37d07fa`);
const now = () => new Date().toISOString();

/** Each take rebuilds the repository, so its id differs, and is a number that texts have too. */
const tracker =
  (repository, routes) =>
  ({ method, path, body }) =>
    path === '/repo' ? { id: repository, name: 'shop' } : routes[`${method} ${path}`](body);

test.each([
  [
    'a text that both takes sent, with a number that is also a renamed id',
    [1, 2].map((id) => tracker(id, { 'POST /notes': (body) => body })),
    ['GET /repo', ['POST /notes', { text: 'See #1' }]],
  ],
  [
    'a patch that has a minted hash beside small numbers',
    [1, 2].map((id) =>
      tracker(id, {
        'POST /commits': () => ({ sha: `${id}f3a9c07d1e5` }),
        'GET /patch': () => `From ${id}f3a9c07d1e5\n@@ -1 +1 @@`,
      }),
    ),
    ['GET /repo', ['POST /commits', {}], 'GET /patch'],
  ],
  [
    "a link to a new comment whose number is also the repository's",
    [
      [1, 1],
      [2, 5],
    ].map(([repository, id]) =>
      tracker(repository, { 'POST /comments': () => ({ id, url: `/issues/9#issuecomment-${id}` }) }),
    ),
    ['GET /repo', ['POST /comments', {}]],
  ],
  [
    'a link that alone shows the id of what was made',
    [9, 21].map((id) => () => ({ state: 'sent', url: `/pulls/4#issuecomment-${id}` })),
    [['POST /reviews', {}]],
  ],
  [
    'events that came about during the take',
    [3, 13].map((id) => () => [
      { id, type: 'closed', created_at: now(), url: `/issues/9#issuecomment-${id}` },
    ]),
    ['GET /timeline'],
  ],
  [
    "a new thing that carries its user's name",
    [1, 2].map(
      (id) =>
        ({ method }) =>
          method === 'GET' ? { id: 1, login: 'bot' } : { id, user_id: 1, user_name: 'bot', at: now() },
    ),
    ['GET /user', ['POST /times', {}]],
  ],
  [
    'an id under a shortened name',
    [1, 2].map((id) => () => ({ repository: { id, name: 'shop' }, base: { repo_id: id } })),
    ['GET /repos/shop/pulls/4'],
  ],
  [
    'an address that the API allotted',
    ['10.0.0.89', '10.0.0.157'].map((clusterIP) => () => ({ spec: { clusterIP, clusterIPs: [clusterIP] } })),
    [['POST /services', {}], 'GET /services/web'],
  ],
  [
    'the id of what a write made without a word',
    UUIDS.slice(0, 2).map(
      (role_id) =>
        ({ method }) =>
          method === 'PUT' ? new Reply(204) : { data: { role_id } },
    ),
    [['PUT /role/app', {}], 'GET /role/app/role-id'],
  ],
  [
    'the order of a list that is sorted by random ids',
    [
      () => [
        { id: UUIDS[0], name: 'bug' },
        { id: UUIDS[3], name: 'docs' },
      ],
      () => [
        { id: UUIDS[1], name: 'docs' },
        { id: UUIDS[2], name: 'bug' },
      ],
    ],
    ['GET /labels'],
  ],
])('takes agree over %s', async (_, apis, path) => {
  expect((await replayedFromBoth(apis, ...path)).agree).toBe(true);
});

test.each([
  [
    'an old thing with no name',
    [7, 8].map((id) => () => ({ id, created_at: '2026-05-01T09:00:00Z' })),
    ['GET /orders/mine'],
  ],
  [
    'an id that no write of the take could have made',
    UUIDS.slice(0, 2).map(
      (role_id) =>
        ({ method }) =>
          method === 'PUT' ? new Reply(204) : { role_id },
    ),
    [['PUT /role/other', {}], 'GET /role/app/role-id'],
  ],
  [
    'the order of a list that its ids do not explain',
    [
      () => [
        { id: UUIDS[0], name: 'bug' },
        { id: UUIDS[3], name: 'docs' },
      ],
      () => [
        { id: UUIDS[2], name: 'docs' },
        { id: UUIDS[1], name: 'bug' },
      ],
    ],
    ['GET /labels'],
  ],
])('takes disagree over %s', async (_, apis, path) => {
  expect((await replayedFromBoth(apis, ...path)).agree).toBe(false);
});

test('"#1" is the issue of that number, whatever else has the id 1', async () => {
  const recording = makeRecording();
  const api =
    (id) =>
    ({ path }) =>
      path === '/issues/1' ? { id, number: 1, title: 'Slow' } : { text: 'Same as #1.' };
  await recording.record(api(1), sending('GET /issues/1', 'GET /notes'));
  await recording.record(api(4), sending('GET /issues/1'));
  const { answers } = await recording.replay(sending('GET /issues/1', 'GET /notes'));
  expect(answers).toEqual([{ id: 4, number: 1, title: 'Slow' }, { text: 'Same as #1.' }]);
});

test("Kubernetes' question about access is a read, although it is answered 201", async () => {
  const recording = makeRecording();
  const asking = ['POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews', { verb: 'delete' }];
  await recording.record(
    ({ method }) => new Reply(method === 'POST' ? 201 : 200, method),
    sending(asking, 'GET /pods'),
  );
  expect((await recording.replay(sending('GET /pods', asking))).answers).toEqual(['GET', 'POST']);
});

test('a presigned URL is served to its signer alone, when there are two', async () => {
  const recording = makeRecording();
  const signedBy = (key, day) =>
    `GET /report?X-Amz-Credential=${key}%2F${day}%2Fus-east-1%2Fs3%2Faws4_request&X-Amz-Signature=${day.repeat(8)}`;
  const [ada, bob, eve] = ['7Q2XK4N9ZT', '3B8WL5M2RD', '9H4VC6J1PS'].map((end) => `AKIAMADEUP${end}`);
  const api = ({ query }) => (query['X-Amz-Credential'].startsWith(ada) ? 'for Ada' : 'for Bob');
  await recording.record(api, sending(signedBy(ada, '20270104'), signedBy(bob, '20270104')));
  const { answers } = await recording.replay(
    sending(...[bob, ada, eve].map((key) => signedBy(key, '20270301'))),
  );
  expect(answers).toEqual(['for Bob', 'for Ada']);
});
