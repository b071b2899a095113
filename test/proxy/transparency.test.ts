import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { send, startApi } from '../support/api.js';
import { makeProject } from '../support/project.js';
import { during, filesHolding, inTurn, recorded, statuses, texts, trajectory } from '../support/proxy.js';

/** A zstd frame of one uncompressed block; Node 20 has no encoder. */
function zstdFrame(bytes) {
  const block = (bytes.length << 3) | 1;
  return Buffer.concat([
    Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x20, bytes.length, block & 255, block >> 8, 0]),
    bytes,
  ]);
}

test('every status is recorded as it came, and none is retried', async () => {
  const codes = [200, 201, 400, 404, 424, 500, 503];
  const act = inTurn(...codes.map((code) => `/${code}`));
  const { replay, first, api } = await recorded(
    ({ url }, response) => response.writeHead(Number(url.slice(1))).end(url),
    act,
  );
  const result = await replay(act);
  expect([statuses(first), statuses(result), result.code]).toEqual([codes, codes, 0]);
  expect(api.requests).toHaveLength(codes.length);
});

test('links lead through the proxy on any port, and proxy origins are swapped back', async () => {
  const handler = ({ url, headers }, response) => {
    const origin = `http://${headers.host}`;
    if (url === '/ns')
      return response
        .setHeader('content-type', 'text/xml')
        .end(`<a xmlns="${origin}/doc"><b href="${origin}/b"/></a>`);
    response
      .setHeader('link', `<${origin}/p?page=2>; rel="next"`)
      .setHeader('content-type', 'application/json');
    response.end(
      `{"next":"${origin}/p?page=2","escaped":"${origin.replaceAll('/', '\\/')}\\/e","other":"${origin}1/x"}`,
    );
  };
  const act = async (proxy) => {
    const page = await proxy.send('/p');
    const next = await send(page.json().next.replace(/\/p\?.*/, ''), '/p?page=2');
    const hook = await proxy.send(`/find?to=${encodeURIComponent(`${proxy.url}/cb`)}`, {
      json: { url: `${proxy.url}/cb` },
    });
    return { url: proxy.url, page, next, hook, xml: await proxy.send('/ns') };
  };
  const { replay, first, api } = await recorded(handler, act);
  for (const { url, page, next, hook, xml } of [first.value, (await replay(act)).value]) {
    expect(page.headers.link).toBe(`<${url}/p?page=2>; rel="next"`);
    expect(page.json()).toEqual({ next: `${url}/p?page=2`, escaped: `${url}/e`, other: `${api.url}1/x` });
    expect([next.status, hook.status]).toEqual([200, 200]);
    expect(xml.text).toBe(`<a xmlns="${api.url}/doc"><b href="${url}/b"/></a>`);
  }
  expect(api.requests[2].json()).toEqual({ url: `${api.url}/cb` });
  expect(api.requests[2].url).toBe(`/find?to=${encodeURIComponent(`${api.url}/cb`)}`);
});

test('an origin that is split across stream chunks is still swapped', async () => {
  const handler = async ({ headers }, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const character of `data: http://${headers.host}/x\n\n`) {
      response.write(character);
      await sleep(3);
    }
    response.end();
  };
  const act = async (proxy) => (await proxy.send('/s')).text.replace(proxy.url, 'PROXY');
  const { replay, first } = await recorded(handler, act);
  expect([first.value, (await replay(act, '--timing', 'recorded')).value]).toEqual([
    'data: PROXY/x\n\n',
    'data: PROXY/x\n\n',
  ]);
});

test('takes made against another port still replay, links and all', async () => {
  const handler = ({ headers }) => ({ self: `http://${headers.host}/a` });
  const { project } = await recorded(handler, inTurn('/a'));
  const moved = await startApi(handler);
  await during(project, ['record', '--upstream', moved.url], inTurn('/b'));
  const { value } = await during(project, ['replay'], async (proxy) => [
    (await proxy.send('/a')).json().self,
    `${proxy.url}/a`,
  ]);
  expect(value[0]).toBe(value[1]);
});

test('the client follows a redirect, and both hops are recorded', async () => {
  const handler = ({ url, headers }, response) =>
    url === '/a' ? response.writeHead(302, { location: `http://${headers.host}/b` }).end() : { at: url };
  const act = async (proxy) => (await fetch(`${proxy.url}/a`)).json();
  const { replay, project } = await recorded(handler, act);
  expect((await replay(act)).value).toEqual({ at: '/b' });
  expect((await trajectory(project)).map(({ status }) => status)).toEqual([302, 200]);
});

test('compressed answers are stored decoded and redacted, and headers describe the bytes sent', async () => {
  const plain = Buffer.from('{"note":"readable","access_token":"tok-compressed-123456"}');
  const forms = {
    gzip: gzipSync,
    deflate: deflateSync,
    raw: deflateRawSync,
    br: brotliCompressSync,
    zstd: zstdFrame,
  };
  const handler = ({ url }, response) => {
    const name = url.slice(1);
    response
      .writeHead(200, {
        'content-type': 'application/json',
        'content-encoding': name === 'raw' ? 'deflate' : name,
      })
      .end(forms[name](plain));
  };
  const act = (headers) => inTurn(...Object.keys(forms).map((name) => [`/${name}`, { headers }]));
  const { replay, first, project } = await recorded(
    handler,
    act({ 'accept-encoding': 'gzip, deflate, br, zstd' }),
  );
  expect(new Set(texts(first))).toEqual(new Set([plain.toString()]));
  for (const answer of [
    ...(await replay(act({}))).value,
    ...(await replay(act({ 'accept-encoding': 'gzip' }))).value,
  ]) {
    expect(answer.json().note).toBe('readable');
    expect(answer.headers['content-encoding']).toBeUndefined();
    expect(Number(answer.headers['content-length'])).toBe(answer.body.length);
  }
  expect(filesHolding(project, ['"note": "readable"'])).toHaveLength(1);
  expect(filesHolding(project, ['tok-compressed-123456'])).toEqual([]);
});

test('HEAD keeps its length, and a 204 or an empty JSON answer has no body', async () => {
  const handler = ({ url }, response) => {
    if (url === '/head') response.writeHead(200, { 'content-length': 1234 }).end();
    else response.writeHead(url === '/none' ? 204 : 200, { 'content-type': 'application/json' }).end();
  };
  const act = inTurn(['/head', { method: 'HEAD' }], '/none', [
    '/empty',
    { method: 'POST', headers: { 'content-type': 'application/json' } },
  ]);
  const { replay, first } = await recorded(handler, act);
  for (const result of [first, await replay(act)]) {
    expect([statuses(result), texts(result)]).toEqual([
      [200, 204, 200],
      ['', '', ''],
    ]);
    expect(result.value[0].headers['content-length']).toBe('1234');
  }
});

test('a 304 is never served to a request that is not conditional', async () => {
  const conditional = ['/x', { headers: { 'if-none-match': '"v1"' } }];
  const { replay } = await recorded((_, response) => response.writeHead(304).end(), inTurn(conditional));
  expect(statuses(await replay(inTurn('/x', conditional)))).toEqual([424, 304]);
});

test('bytes that are not UTF-8 survive in both directions, in bodies and headers', async () => {
  const bytes = Buffer.from(Array.from({ length: 600 }, (_, index) => (index * 7) % 256));
  const handler = ({ body, headers }, response) =>
    response.setHeader('x-name', headers['x-name']).end(Buffer.from(body).reverse());
  const act = inTurn(['/blob', { method: 'PUT', body: bytes, headers: { 'x-name': 'caf\xe9 \xc3\xa9' } }]);
  const { replay, first, api } = await recorded(handler, act);
  expect(api.requests[0].body).toEqual(bytes);
  for (const { value } of [first, await replay(act)]) {
    expect(value[0].body).toEqual(Buffer.from(bytes).reverse());
    expect(value[0].headers['x-name']).toBe('caf\xe9 \xc3\xa9');
  }
});

test('replayed bodies are the recorded bytes, however the JSON was written', async () => {
  const bodies = [
    '{"a":1}',
    '{"a": [1, 2], "b": {}}',
    '{\n  "a": "é"\n}\n',
    '{"a": "\\u00e9"}',
    '{"a":1.0,"b":1e3}',
    '{"2":1,"1":2}',
    '{"a":1,"a":2}',
    '\ufeff{"a":1}',
    'a\r\nb\n\n',
    '{"__proto__":{"x":1}}',
    '[-0]',
    '{"a":"\\/"}',
  ];
  const act = inTurn(...bodies.map((_, index) => `/${index}`));
  const { replay, project } = await recorded(
    ({ url }, response) => response.setHeader('content-type', 'application/json').end(bodies[url.slice(1)]),
    act,
  );
  expect(texts(await replay(act))).toEqual(bodies);

  // A formatter, git's line-end conversion and an editor's byte order mark.
  for (const file of project.files('recordings')) {
    project.write(
      file,
      `\ufeff${JSON.stringify(JSON.parse(project.read(file)), null, '\t').replaceAll('\n', '\r\n')}`,
    );
  }
  expect(texts(await replay(act))).toEqual(bodies);
});

test('two Set-Cookie lines stay two, without Secure and Domain', async () => {
  const handler = (_, response) =>
    response.setHeader('set-cookie', ['a=1; Secure; Domain=shop.example; Path=/', 'b=2; HttpOnly']).end();
  const { replay, first } = await recorded(handler, inTurn('/x'));
  for (const { value } of [first, await replay(inTurn('/x'))])
    expect(value[0].headers['set-cookie']).toEqual(['a=1; Path=/', 'b=2; HttpOnly']);
});

test('odd requests reach the API as they were sent', async () => {
  const act = inTurn(
    ['/get', { method: 'GET', body: '{"a":1}' }],
    ['/dav', { method: 'PROPFIND', body: '<a/>', headers: { 'content-type': 'not a type;;' } }],
    ['/expect', { body: 'x'.repeat(2_000_000), headers: { expect: '100-continue', 'x-twice': ['a', 'b'] } }],
    [
      '/h2c',
      {
        headers: {
          connection: 'Upgrade, HTTP2-Settings, x-hop',
          upgrade: 'h2c',
          'http2-settings': 'AA',
          'x-hop': '1',
        },
      },
    ],
  );
  const { replay, api, first } = await recorded(() => ({}), act);
  expect(api.requests.map(({ method, body }) => [method, body.length])).toEqual([
    ['GET', 7],
    ['PROPFIND', 4],
    ['POST', 2_000_000],
    ['GET', 0],
  ]);
  expect(api.requests[2].rawHeaders.filter((text) => text === 'x-twice')).toHaveLength(2);
  expect(api.requests[3].headers['x-hop']).toBeUndefined();
  expect([...statuses(first), ...statuses(await replay(act))]).toEqual(Array(8).fill(200));
});

test.each(['text/event-stream', 'application/x-ndjson', 'text/plain'])(
  'the first event of a %s stream arrives before the API sends the second',
  async (type) => {
    let proceed;
    const firstSeen = new Promise((resolve) => {
      proceed = resolve;
    });
    const handler = async (_, response) => {
      response.writeHead(200, { 'content-type': type }).write('data: one\n\n');
      await firstSeen;
      await sleep(300);
      response.end('data: two\n\n');
    };
    const act = async (proxy) => {
      const pieces = [];
      await proxy.send('/events', { onData: (piece) => proceed(pieces.push(piece.toString())) });
      return pieces;
    };
    const { replay, first } = await recorded(handler, act);
    expect(first.value).toEqual(['data: one\n\n', 'data: two\n\n']);
    expect((await replay(act)).value).toEqual(['data: one\n\ndata: two\n\n']);
    expect((await replay(act, '--timing', 'recorded')).value).toEqual(first.value);
  },
);

test('a stream that never ends holds up neither other calls nor shutdown', async () => {
  const handler = ({ url }, response) =>
    url === '/feed'
      ? void response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: hi\n\n')
      : { ok: true };
  const act = async (proxy) => {
    const event = await new Promise((onData) => proxy.send('/feed', { onData }));
    return [event.toString(), (await proxy.send('/other')).status];
  };
  const { replay, first } = await recorded(handler, act);
  const result = await replay(act);
  expect([first.value, result.value, result.code]).toEqual([['data: hi\n\n', 200], ['data: hi\n\n', 200], 0]);
});

test('a reset gives 502 and is logged, but is not saved as an answer', async () => {
  const handler = ({ url }, response) => {
    if (url === '/ok') return { ok: true };
    if (url === '/cut') response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: a\n\n');
    setTimeout(() => response.socket.destroy(), 30);
  };
  const act = inTurn('/ok', '/reset', '/cut');
  const { replay, first, project } = await recorded(handler, act);
  expect(first.value.map(({ status, complete }) => [status, complete])).toEqual([
    [200, true],
    [502, true],
    [200, false],
  ]);
  expect((await trajectory(project)).map(({ outcome }) => outcome)).toEqual(['live', 'failed', 'failed']);
  expect(statuses(await replay(act))).toEqual([200, 424, 424]);
});

test('each upstream has its own listener, keeps its base path, and links across to the other', async () => {
  const files = await startApi(({ url }) => ({ url }));
  const shop = await startApi(({ url }) => ({ url, file: `${files.url}/f` }));
  const project = makeProject();
  const act = async ({ urls }) => {
    const { url, file } = (await send(urls.shop, '/x')).json();
    return [
      url,
      file === `${urls.files}/f`,
      (await send(urls.files, '/f')).status,
      (await send(urls.files, '/v1/x')).status,
    ];
  };
  await during(
    project,
    ['record', '--upstream', `shop=${shop.url}/v1`, '--upstream', `files=${files.url}`],
    async (proxy) => [await send(proxy.urls.shop, '/x'), await send(proxy.urls.files, '/f')],
  );
  expect((await during(project, ['replay'], act)).value).toEqual(['/v1/x', true, 200, 424]);
});
