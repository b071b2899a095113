import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { request } from 'undici';
import { answerBody } from '../workload.mjs';
import { bothWays, range, startApi } from './traffic.mjs';

/** Every answer brings a new secret, which must also leave the calls that were logged before it. */
async function measure(size) {
  let issued;
  const shop = await startApi((_body, { url, headers }, response) => {
    assert.equal(headers.cookie, issued);
    issued = `session=${randomBytes(24).toString('base64url')}`;
    response.setHeader('set-cookie', `${issued}; Path=/; HttpOnly`);
    return answerBody(url);
  });
  return bothWays('N calls that each get a new cookie', { upstreams: { shop } }, async ({ url }) => {
    let cookie;
    for (const n of range(size)) {
      const { headers, body } = await request(`${url}/items/${n}`, { headers: { cookie } });
      assert.equal(await body.text(), answerBody(`/items/${n}`));
      [cookie] = headers['set-cookie'].split(';');
    }
  });
}

export const benchmarks = { cookies: { size: 500, measure } };
