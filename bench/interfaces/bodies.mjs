import assert from 'node:assert/strict';
import { createCipheriv } from 'node:crypto';
import { request } from 'undici';
import { bothWays, range, startApi } from './traffic.mjs';

function jsonOf(bytes) {
  const row = (n) => ({
    id: 1_000_000 + n,
    sort_key: `row-${1_000_000 + n}`,
    author: 'team-a',
    text: 'A passage about tokens and keys, with a link to https://docs.example/page?id=7 and a mail to team@example.com.',
    tags: ['alpha', 'beta'],
  });
  return Buffer.from(JSON.stringify({ rows: range(bytes / (JSON.stringify(row(0)).length + 1)).map(row) }));
}

/** Noise that is the same on every run. */
const binaryOf = (bytes) =>
  createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(bytes));

async function exchange(label, type, sent, answer) {
  const headers = { 'content-type': type, authorization: 'Bearer bench-key-0123456789' };
  const shop = await startApi((body, _request, response) => {
    response.writeHead(body.equals(sent) ? 200 : 400, { 'content-type': type }).end(answer);
  });
  return bothWays(label, { upstreams: { shop } }, async ({ url }) => {
    const { statusCode, body } = await request(`${url}/files`, { method: 'POST', headers, body: sent });
    assert.equal(statusCode, 200);
    assert(answer.equals(await body.bytes()), 'the answer has changed');
  });
}

async function eachWay(kind, type, large) {
  const small = Buffer.from('{}');
  return {
    ...(await exchange(`A ${kind} request of N MB`, type, large, small)),
    ...(await exchange(`A ${kind} answer of N MB`, type, small, large)),
  };
}

export const benchmarks = {
  'bodies-json': { size: 2, measure: (size) => eachWay('JSON', 'application/json', jsonOf(size * 1e6)) },
  'bodies-binary': {
    size: 2,
    measure: (size) => eachWay('binary', 'application/octet-stream', binaryOf(size * 1e6)),
  },
};
