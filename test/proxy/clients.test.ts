import { execFileSync } from 'node:child_process';
import OpenAI from 'openai';
import { expect, test } from 'vitest';
import { startApi } from '../support/api.js';
import { makeProject } from '../support/project.js';
import { inTurn, nodeAgent, recorded, trajectory } from '../support/proxy.js';
import { pythonWith } from '../support/python.js';

const python = pythonWith('requests', 'httpx');
const OPENAI = import.meta.resolve('openai');
const inPython = (program, code) => [
  '--',
  program,
  '-c',
  `import os, json\nurl = os.environ['TOOLREEL_URL']\nheaders = {'Authorization': 'Bearer py'}\nbody = {'model': 'm', 'input': 'café'}\n${code}`,
];

/** Each makes the same two calls in its own way, and prints the `id` of each answer. */
const CLIENTS = {
  curl: [
    '--',
    'sh',
    '-c',
    `auth='Authorization: Bearer curl'; (curl -sS --compressed -H "$auth" "$TOOLREEL_URL/models/m"; curl -sS -H "$auth" -H 'Content-Type: application/json' -d '{"input": "café", "model": "m"}' "$TOOLREEL_URL/moderations") | grep -o 'answer-[0-9]*'`,
  ],
  urllib: inPython(
    'python3',
    `from urllib.request import urlopen, Request\nprint(json.load(urlopen(Request(url + '/models/m', headers=headers)))['id'])\nprint(json.load(urlopen(Request(url + '/moderations', json.dumps(body).encode(), {**headers, 'Content-Type': 'application/json'})))['id'])`,
  ),
  fetch: nodeAgent(`const headers = { authorization: 'Bearer js', 'content-type': 'application/json' };
    console.log((await (await fetch(url + '/models/m', { headers })).json()).id);
    console.log((await (await fetch(url + '/moderations', { method: 'POST', headers, body: '{"model":"m","input":"café"}' })).json()).id);`),
  openai: nodeAgent(`const client = new (await import('${OPENAI}')).default({ baseURL: url, apiKey: 'sdk' });
    console.log((await client.models.retrieve('m')).id);
    console.log((await client.moderations.create({ model: 'm', input: 'café' })).id);`),
  ...Object.fromEntries(
    (python ? ['requests', 'httpx'] : []).map((library) => [
      library,
      inPython(
        python,
        `import ${library} as h\nprint(h.get(url + '/models/m', headers=headers).json()['id'])\nprint(h.post(url + '/moderations', json=body, headers=headers).json()['id'])`,
      ),
    ]),
  ),
};

test("real clients replay each other's recordings", async () => {
  let count = 0;
  const api = await startApi(() => ({ id: `answer-${++count}` }));
  const project = makeProject();
  const names = Object.keys(CLIENTS);
  const printed = {};
  for (const name of names)
    printed[name] = (
      await project.run(['record', name, '--upstream', `${api.url}/v1`, ...CLIENTS[name]])
    ).stdout;
  api.stop();
  expect(count).toBe(2 * names.length);
  // Keys are equal or not, so one ring through all clients covers every pair.
  for (const [index, name] of names.entries()) {
    const next = names[(index + 1) % names.length];
    expect([next, await project.run(['replay', name, ...CLIENTS[next]])]).toMatchObject([
      next,
      { code: 0, stdout: printed[name] },
    ]);
  }
});

test('the openai SDK tries an unrecorded call once', async () => {
  const { replay, project } = await recorded(() => ({}), inTurn('/a'));
  const { value } = await replay((proxy) =>
    new OpenAI({ baseURL: proxy.url, apiKey: 'k' }).models.list().catch((error) => error),
  );
  expect([value.status, (await trajectory(project)).length]).toEqual([424, 1]);
});

test('git ls-remote and npm view work unchanged, and replay with the server off', async () => {
  const project = makeProject();
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
      cwd: project.dir,
    });
  git('init', '-q', '-b', 'trunk', 'repo');
  git('-C', 'repo', 'commit', '-q', '--allow-empty', '-m', 'first');
  const api = await startApi(({ url, headers }, response) => {
    if (!url.startsWith('/repo.git')) {
      const version = {
        name: 'thing',
        version: '1.2.3',
        dist: { tarball: `http://${headers.host}/thing.tgz` },
      };
      return { name: 'thing', 'dist-tags': { latest: '1.2.3' }, versions: { '1.2.3': version } };
    }
    const refs = git('upload-pack', '--stateless-rpc', '--advertise-refs', 'repo');
    response
      .setHeader('content-type', 'application/x-git-upload-pack-advertisement')
      .end(Buffer.concat([Buffer.from('001e# service=git-upload-pack\n0000'), refs]));
  });
  const programs = [
    '--',
    'sh',
    '-c',
    'git ls-remote "$TOOLREEL_URL/repo.git" && npm view thing version --no-update-notifier --cache "$(mktemp -d -p .)" --registry "$TOOLREEL_URL"',
  ];
  const live = await project.run(['record', '--upstream', api.url, ...programs]);
  api.stop();
  expect(live.stdout).toMatch(/refs\/heads\/trunk\n1\.2\.3\n$/);
  expect(await project.run(['replay', ...programs])).toMatchObject({ code: 0, stdout: live.stdout });
});
