import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ProxyAgent, request } from 'undici';
import { scratch } from '../servers.mjs';
import { calls, PATH } from '../workload.mjs';
import { bothWays, JSON_TYPE, searchApi } from './traffic.mjs';

export const usual = 1000;
const CALLS_PER_TUNNEL = 20;
const SELF_SIGNED = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=bench -addext subjectAltName=IP:127.0.0.1';

export async function measure(size) {
  const cwd = scratch();
  execFileSync('openssl', `${SELF_SIGNED} -keyout key.pem -out cert.pem`.split(' '), {
    cwd,
    stdio: 'ignore',
  });
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => readFileSync(join(cwd, name)));
  const url = await searchApi({ key, cert });

  async function agent({ port }) {
    const uri = `http://127.0.0.1:${port + 1}`;
    const ca = await (await request(`${uri}/_toolreel/ca.pem`)).body.text();
    const dispatcher = new ProxyAgent({ uri, requestTls: { ca } });
    for (const [n, { body, answer }] of calls(size).entries()) {
      const reset = n % CALLS_PER_TUNNEL === 0;
      const response = await request(url + PATH, {
        method: 'POST',
        headers: JSON_TYPE,
        body,
        dispatcher,
        reset,
      });
      assert.equal(await response.body.text(), answer);
    }
    await dispatcher.close();
  }
  const config = { upstreams: { shop: { url, ca: join(cwd, 'cert.pem') } }, intercept: true };
  return bothWays(`N HTTPS calls through \`--intercept\`, ${CALLS_PER_TUNNEL} a tunnel`, config, agent);
}
