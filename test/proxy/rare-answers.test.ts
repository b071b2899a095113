import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { startApi } from '../support/api.js';
import { makeProject } from '../support/project.js';
import { during, filesHolding, inTurn, recorded, texts } from '../support/proxy.js';

const zipped = gzipSync('a text that is sent in parts');
const range = (end) => ({
  'content-encoding': 'gzip',
  'content-range': `bytes 0-${end - 1}/${zipped.length}`,
});

const ANSWERS = {
  '/part': (response) => response.writeHead(206, range(12)).end(zipped.subarray(0, 12)),
  '/whole': (response) => response.writeHead(206, range(zipped.length)).end(zipped),
  '/empty': (response) =>
    response.writeHead(200, { 'content-encoding': 'gzip', 'transfer-encoding': 'chunked' }).end(),
  '/unchanged': (response) => response.writeHead(304, { etag: '"a"', 'content-length': 55 }).end(),
  '/hop': (response) => response.writeHead(200, { connection: 'X-Hop', 'x-hop': '1', 'x-end': '2' }).end(),
  async '/continue'(response) {
    response.writeContinue();
    response.writeEarlyHints({ link: '</a.css>; rel=preload' });
    await sleep(20);
    response.writeContinue();
    response.end('HTTP/1.1 100 Continue');
  },
  '/trailer'(response) {
    response.writeHead(200, { trailer: 'X-Rows' }).addTrailers({ 'X-Rows': '3' });
    response.end('rows');
  },
  async '/stream'(response) {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: 1\n\n');
    await sleep(20);
    response.addTrailers({ 'X-Rows': '1', 'X-Api-Key': 'issued-key-1234567890' });
    response.end();
  },
};

test('answers that are rare but valid pass whole, live and in replay', async () => {
  const all = inTurn(...Object.keys(ANSWERS));
  const { first, replay, project } = await recorded(({ url }, response) => ANSWERS[url](response), all);
  for (const { value } of [first, await replay(all)]) {
    const [part, whole, empty, unchanged, hop, continued, trailer, stream] = value;
    expect(part).toMatchObject({ status: 206, body: zipped.subarray(0, 12), headers: range(12) });
    expect(whole.text).toBe('a text that is sent in parts');
    expect([empty.status, empty.text]).toEqual([200, '']);
    expect([unchanged.status, unchanged.headers.etag]).toEqual([304, '"a"']);
    expect([hop.headers['x-hop'], hop.headers['x-end']]).toEqual([undefined, '2']);
    expect([continued.status, continued.text]).toEqual([200, 'HTTP/1.1 100 Continue']);
    expect([trailer.text, trailer.trailers, trailer.headers['x-rows']]).toEqual([
      'rows',
      { 'x-rows': '3' },
      undefined,
    ]);
    expect([stream.text, stream.trailers['x-rows']]).toEqual(['data: 1\n\n', '1']);
  }
  expect(filesHolding(project, ['issued-key-1234567890'])).toEqual([]);
});

test('a gzip in base64 loses a secret that is only learned later', async () => {
  const api_key = 'Zq8vN2xLr7Tp4Kd9Wm3B';
  const answers = {
    '/log': { log: gzipSync(`signed in with ${api_key}`).toString('base64') },
    '/key': { api_key },
  };
  const both = inTurn('/log', '/key');
  const { replay } = await recorded(({ url }) => answers[url], both);
  const { log } = JSON.parse(texts(await replay(both))[0]);
  expect(String(gunzipSync(Buffer.from(log, 'base64')))).toMatch(/^signed in with TOOLREEL_REDACTED_/);
});

test.each([
  ['a proxy named without a scheme is used', '10.0.0.0/8', 'proxy'],
  ['a range in NO_PROXY goes round it', 'example.test, 127.0.0.0/8', 'api'],
])('%s', async (_, no_proxy, answeredBy) => {
  const api = await startApi((_, response) => response.end('api'));
  const proxy = await startApi((_, response) => response.end('proxy'));
  const env = { http_proxy: ` 127.0.0.1:${proxy.port}\r`, no_proxy };
  expect(texts(await during(makeProject(), ['record', '--upstream', api.url], inTurn('/'), { env }))).toEqual(
    [answeredBy],
  );
});
