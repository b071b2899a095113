import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { connect } from 'node:tls';
import { Client, request } from 'undici';
import { freePort, scratch } from '../servers.mjs';
import { calls, PATH } from '../workload.mjs';
import { bothWays, JSON_TYPE, searchApi } from './traffic.mjs';

const CALLS_PER_TUNNEL = 20;
const SELF_SIGNED = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=bench -addext subjectAltName=IP:127.0.0.1';

async function tunnel(port, url, ca) {
  const { host, hostname } = new URL(url);
  const asked = httpRequest({ host: '127.0.0.1', port, method: 'CONNECT', path: host }).end();
  const [, socket] = await once(asked, 'connect');
  const secure = connect({ socket, ca, host: hostname });
  await once(secure, 'secureConnect');
  return new Client(url, { connect: (_options, done) => queueMicrotask(() => done(null, secure)) });
}

async function measure(size) {
  const cwd = scratch();
  execFileSync('openssl', `${SELF_SIGNED} -keyout key.pem -out cert.pem`.split(' '), {
    cwd,
    stdio: 'ignore',
  });
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => readFileSync(join(cwd, name)));
  const url = await searchApi({ key, cert });

  async function agent({ port }) {
    const uri = `http://127.0.0.1:${port}`;
    const ca = await (await request(`${uri}/_toolreel/ca.pem`)).body.text();
    const all = calls(size);
    while (all.length > 0) {
      const client = await tunnel(port, url, ca);
      for (const { body, answer } of all.splice(-CALLS_PER_TUNNEL)) {
        const response = await client.request({ path: PATH, method: 'POST', headers: JSON_TYPE, body });
        assert.equal(await response.body.text(), answer);
      }
      await client.close();
    }
  }
  // With a port of its own, the upstream leaves `--port` to the forward proxy.
  const shop = { url, ca: join(cwd, 'cert.pem'), port: await freePort() };
  const config = { upstreams: { shop }, intercept: true, allowLoopback: true };
  return bothWays(`N HTTPS calls through \`--intercept\`, ${CALLS_PER_TUNNEL} a tunnel`, config, agent);
}

export const benchmarks = { intercept: { size: 300, measure } };
