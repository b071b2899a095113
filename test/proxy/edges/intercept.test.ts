import { createHmac } from 'node:crypto';
import { statSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { startApi } from '../../support/api.js';
import { makeProject } from '../../support/project.js';
import { during, filesHolding, inTurn, nodeAgent, statuses, trajectory } from '../../support/proxy.js';
import { pythonWith } from '../../support/python.js';
import { freePort } from '../../support/suite.js';
import { privateCertificate } from '../../support/tls.js';

const python = pythonWith('requests', 'httpx');

const clients = (url) => ({
  curl: ['--', 'curl', '-sS', url],
  urllib: ['--', 'python3', '-c', `import urllib.request as u; print(u.urlopen('${url}').read().decode())`],
  fetch: nodeAgent(`console.log(await (await fetch('${url}')).text())`),
  'node:http with its own agent': nodeAgent(
    `const http = await import('node:${new URL(url).protocol.slice(0, -1)}'); http.get('${url}', { agent: new http.Agent() }, (r) => r.pipe(process.stdout))`,
  ),
  ...(python && {
    requests: ['--', python, '-c', `import requests; print(requests.get('${url}').text)`],
    httpx: ['--', python, '-c', `import httpx; print(httpx.get('${url}').text)`],
  }),
});

async function tlsProject(handler, config = '') {
  const project = makeProject();
  const api = await startApi(handler, { tls: privateCertificate(project) });
  project.write(
    'toolreel.yaml',
    `upstreams:\n  shop: { url: "${api.url}", ca: api-ca.pem }\nallowLoopback: true\n${config}`,
  );
  return { project, api };
}

test('curl, Python and Node record and replay a hard-coded HTTPS URL, and base-URL mode reads the same recording', async () => {
  const { project, api } = await tlsProject(({ headers }) => ({ self: `https://${headers.host}/x` }));
  const all = Object.entries(clients(`${api.url}/x`));
  const outputs = async (mode) => {
    const seen = {};
    for (const [name, agent] of all) {
      const { code, stdout, stderr } = await project.run([mode, '--intercept', ...agent], {
        env: { NO_PROXY: 'localhost' },
      });
      seen[name] = code === 0 && stderr.includes('1 call:') ? stdout.trim() : stderr;
    }
    return seen;
  };
  const expected = Object.fromEntries(all.map(([name]) => [name, `{"self":"${api.url}/x"}`]));
  expect(await outputs('record')).toEqual(expected);
  api.stop();
  expect(await outputs('replay')).toEqual(expected);
  expect(statuses(await during(project, ['replay'], inTurn('/x')))).toEqual([200]);

  expect(statSync(project.path('.toolreel/ca-key.pem')).mode & 0o777).toBe(0o600);
  expect(filesHolding(project, ['PRIVATE KEY']).map((line) => line.split(':')[0])).toEqual([
    '.toolreel/ca-key.pem',
    'api-key.pem',
  ]);
});

test('no listener reports health before the CA is made', async () => {
  const [api, port] = [await startApi(() => ({})), await freePort()];
  const project = makeProject();
  const proxy = project.start(['record', '--upstream', api.url, '--intercept', '--port', String(port)]);
  await expect
    .poll(async () => (await fetch(`http://127.0.0.1:${port}/_toolreel/health`)).status, {
      interval: 2,
      timeout: 20_000,
    })
    .toBe(200);
  expect(statSync(project.path('.toolreel/ca.pem')).size).toBeGreaterThan(0);
  proxy.child.kill();
  await proxy.done;
});

test('plain HTTP is intercepted too, and TOOLREEL_URL still works beside it', async () => {
  const api = await startApi(() => ({ ok: true }));
  const project = makeProject();
  await project.run([
    'record',
    '--upstream',
    api.url,
    '--intercept',
    ...nodeAgent(`await fetch(url + '/x')`),
  ]);
  api.stop();
  for (const agent of Object.values(clients(`${api.url}/x`))) {
    const { code, stdout } = await project.run(['replay', '--intercept', ...agent]);
    expect([code, stdout.trim()]).toEqual([0, '{"ok":true}']);
  }
});

test('a signature that covers Host holds through the forward proxy', async () => {
  const sign = (text) => createHmac('sha256', 'key').update(text).digest('hex');
  const { project, api } = await tlsProject(({ headers, url }) => ({
    valid: headers['x-signature'] === sign(headers.host + url + headers['x-timestamp']),
  }));
  const agent = (time) => [
    '--',
    'curl',
    '-sS',
    '-H',
    `x-timestamp: ${time}`,
    '-H',
    `x-signature: ${sign(`localhost:${api.port}/a%2Fb${time}`)}`,
    `${api.url}/a%2Fb`,
  ];
  expect((await project.run(['record', '--intercept', ...agent(1)])).stdout).toBe('{"valid":true}');
  expect((await project.run(['replay', '--intercept', ...agent(2)])).stdout).toBe('{"valid":true}');
});

test('an unlisted host is refused in record and unrecorded in replay, and a dropped one gets 204; none sees a connection', async () => {
  const [other, telemetry] = [await startApi(() => ({})), await startApi(() => ({}))];
  const { project, api } = await tlsProject(() => ({}), `drop: ["localhost:${telemetry.port}"]`);
  const urls = [`${api.url}/x`, `https://localhost:${telemetry.port}/t`, `https://127.0.0.1:${other.port}/y`];
  const agent = (count) =>
    nodeAgent(
      `for (const to of ${JSON.stringify(urls.slice(0, count))}) console.log((await fetch(to)).status)`,
    );
  const recording = await project.run(['record', '--intercept', ...agent(3)]);
  expect([recording.stdout, recording.stderr]).toEqual([
    '200\n204\n403\n',
    expect.stringContaining(`url: "https://127.0.0.1:${other.port}"`),
  ]);
  expect(await project.run(['replay', '--intercept', ...agent(2)])).toMatchObject({
    code: 0,
    stdout: '200\n204\n',
  });
  expect(await project.run(['replay', '--intercept', ...agent(3)])).toMatchObject({
    code: 1,
    stdout: '200\n204\n424\n',
  });
  expect((await trajectory(project)).map(({ outcome }) => outcome)).toEqual([
    'replayed',
    'dropped',
    'unrecorded',
  ]);
  expect([other.connections, telemetry.connections]).toEqual([0, 0]);
});

test('a client that distrusts the CA and swallows the error still fails the replay', async () => {
  const { project, api } = await tlsProject(() => ({}));
  await project.run(['record', '--intercept', '--', 'curl', '-s', api.url]);
  const { code, stderr } = await project.run([
    'replay',
    '--intercept',
    '--',
    'sh',
    '-c',
    `curl -s ${api.url}; curl -s --cacert api-ca.pem ${api.url}; true`,
  ]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("refused Toolreel's certificate")]);
});

test('so does a Node client, which hangs up without an alert', async () => {
  const { project, api } = await tlsProject(() => ({}));
  await project.run(['record', '--intercept', '--', 'curl', '-s', api.url]);
  const agent = nodeAgent(
    `await fetch(url); (await import('node:https')).get('${api.url}', { ca: [] }).on('error', () => {})`,
  );
  const { code, stderr } = await project.run(['replay', '--intercept', ...agent]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("refused Toolreel's certificate")]);
});

test('an upstream with a private CA needs --ca, and is reached through a corporate HTTPS_PROXY', async () => {
  const project = makeProject();
  const api = await startApi(() => ({ ok: true }), { tls: privateCertificate(project) });
  const tunnelled = [];
  const corporate = createServer().on('connect', (request, socket) => {
    tunnelled.push(request.url);
    const onward = connect(api.port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    socket
      .on('error', () => {})
      .pipe(onward.on('error', () => {}))
      .pipe(socket);
  });
  await new Promise((listening) => corporate.listen(0, '127.0.0.1', listening));
  onTestFinished(() => void corporate.close());
  const proxyUrl = `http://127.0.0.1:${corporate.address().port}`;
  const agent = ['--', 'sh', '-c', 'curl -sS "$TOOLREEL_URL/x"'];

  expect((await project.run(['record', '--upstream', api.url, ...agent])).stdout).toContain('--ca FILE');
  const { stdout, stderr } = await project.run(
    ['record', '--upstream', api.url, '--ca', 'api-ca.pem', ...agent],
    { env: { HTTPS_PROXY: proxyUrl, http_proxy: proxyUrl } },
  );
  expect([stdout, tunnelled]).toEqual(['{"ok":true}', [`localhost:${api.port}`]]);
  expect(stderr).not.toMatch(/warning/i);
});

test('trials of a suite are intercepted too, each in its own session', async () => {
  const { project, api } = await tlsProject(() => ({ ok: true }));
  project.write('toolreel.yaml', `${project.read('toolreel.yaml')}agent: curl -sS ${api.url}/x\n`);
  project.write('evals/cases/one.yaml', 'input: go\nexpect: { answer: { ok: true }, budget: { calls: 1 } }');
  expect((await project.run(['run', '--record', '--intercept'])).code).toBe(0);
  api.stop();
  const { code, stdout, stderr } = await project.run(['eval', '--intercept', '--trials', '3']);
  expect([code, stdout + stderr]).toEqual([0, expect.stringContaining('3/3')]);
});
