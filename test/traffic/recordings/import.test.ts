import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { makeProject } from '../../support/project.js';
import { during, filesHolding, inTurn, statuses, texts } from '../../support/proxy.js';

const SHOP = 'https://shop.example';
const pairs = (headers = {}) => Object.entries(headers).map(([name, value]) => ({ name, value }));
const har = (...entries) => ({ log: { entries } });
const entry = (url, text, { request = {}, response = {}, ...rest } = {}) => ({
  request: { method: 'GET', url: new URL(url, SHOP).href, ...request },
  response: { status: 200, content: { text, mimeType: 'text/plain' }, ...response },
  ...rest,
});
const POST = { method: 'POST' };

async function imported(files, ...args) {
  const project = makeProject(files);
  const names = Object.keys(files).filter((name) => name !== 'toolreel.yaml');
  const result = await project.run(['import', ...names, ...args]);
  return { project, ...result, replay: (act, ...more) => during(project, ['replay', ...more], act) };
}

const zipped = gzipSync('unzipped');
const CASSETTE = `interactions:
- request: {method: get, uri: '${SHOP}/binary', body: null, headers: {X-Tenant: [!!binary "YWNtZQ=="]}}
  response:
    status: {code: 200}
    headers: {Content-Encoding: [gzip], Content-Length: ['1'], X-Id: 12e345}
    body: {string: !!binary "${zipped.toString('base64')}"}
- request: {method: GET, uri: '${SHOP}/decoded', headers: {}}
  response:
    status: {code: 200}
    headers: {content-encoding: !!python/tuple [br]}
    body: {string: !!python/unicode 'café'}
- request: {method: POST, uri: '${SHOP}/form', body: {a: 1}, headers: {Content-Type: application/x-www-form-urlencoded}}
  response: {status_code: 201, content: httpx, headers: {}}
- request: {method: POST, uri: '${SHOP}/parsed', parsed_body: {b: 2}, headers: {content-type: [application/json]}}
  response: {status: {code: 200}, parsed_body: {id: 9007199254740993}, extra: !!python/object/apply:os.system [exit]}
`;

test.each([
  ['as written', CASSETTE],
  ['gzipped', gzipSync(CASSETTE)],
  ['as UTF-16 with CRLF', Buffer.from(`\uFEFF${CASSETTE.replaceAll('\n', '\r\n')}`, 'utf16le')],
])('a cassette replays in each of its shapes, %s', async (_, content) => {
  const { replay } = await imported({ 'c.yaml': content });
  const form = { body: 'a=1', headers: { 'content-type': 'application/x-www-form-urlencoded' } };
  const replayed = await replay(
    inTurn(
      ['/binary', { headers: { 'x-tenant': 'acme' } }],
      '/decoded',
      ['/form', form],
      ['/parsed', { json: { b: 2 } }],
    ),
  );
  expect(texts(replayed)).toEqual(['unzipped', 'café', 'httpx', '{"id":9007199254740993}']);
  expect(replayed.value[0].headers['x-id']).toBe('12e345');
});

test('a HAR replays base64, Polly.js chunks and pseudo-headers', async () => {
  const headers = pairs({ ':status': '200', 'content-encoding': 'gzip' });
  const chunks = (encoding) =>
    JSON.stringify([zipped.subarray(0, 5), zipped.subarray(5)].map((part) => part.toString(encoding)));
  const contents = [
    { text: btoa('unzipped'), encoding: 'base64' },
    { text: chunks('base64'), encoding: 'base64' },
    { text: chunks('hex'), _isBinary: true },
  ];
  const { replay } = await imported({
    'a.har': har(...contents.map((content, n) => entry(`/${n}`, '', { response: { headers, content } }))),
  });
  expect(texts(await replay(inTurn('/0', '/1', '/2')))).toEqual(['unzipped', 'unzipped', 'unzipped']);
});

test('entries are replayed in the order in which they started', async () => {
  const at = (second) => ({ startedDateTime: `2026-01-01T00:00:0${second}Z`, time: 5 });
  const { replay } = await imported({
    'a.har': har(
      entry('/order', 'after', at(3)),
      entry('/refund', 'ok', { request: POST, ...at(2) }),
      entry('/order', 'before', at(1)),
    ),
  });
  expect(texts(await replay(inTurn('/order', ['/refund', POST], '/order')))).toEqual([
    'before',
    'ok',
    'after',
  ]);
});

test('an entry that cannot be used is named and counted', async () => {
  const { stderr, code } = await imported({
    'a.har': har(
      entry('/fine', 'ok'),
      entry('/failed', '', { response: { status: 0 } }),
      entry('/lost', '', { response: { content: { size: 12 } } }),
      entry('data:text/plain,x', ''),
      null,
    ),
  });
  expect(code).toBe(0);
  expect(stderr).toMatch(
    /skipped 4 entries.*entry 2.*no answer.*entry 3.*not saved.*entry 4.*data:.*entry 5.*imported 1 call/s,
  );
});

test('what followed a write with no saved answer is not served as if the write had never been made', async () => {
  const lost = entry('/refund', '', { request: POST, response: { content: { size: 2 } } });
  const { replay, stderr } = await imported({ 'a.har': har(lost, entry('/order', 'refunded')) });
  expect(stderr).toContain('it is a write');
  expect(statuses(await replay(inTurn('/order')))).toEqual([424]);
});

test('an import is redacted, also where a copy stands before the secret is known', async () => {
  const [key, token] = ['k3y-0f-the-user-9921', 'issued-t0ken-55120-abc'];
  const authorised = (value) => ({ headers: pairs({ authorization: `Bearer ${value}` }) });
  const { project, replay, stderr } = await imported({
    'a.har': har(
      entry('/echo', `you are ${key}`),
      entry('/login', JSON.stringify({ access_token: token }), { request: authorised(key) }),
      entry('/me', 'user-a', { request: authorised(token) }),
      entry(`/keys/${key}`, '', { response: { status: 0 } }),
    ),
  });
  expect(filesHolding(project, [key, token])).toEqual([`a.har: ${key}`, `a.har: ${token}`]);
  expect(stderr).not.toContain(key);
  const { value } = await replay(async (proxy) => {
    const login = await proxy.send('/login', { headers: { authorization: 'Bearer test' } });
    return proxy.send('/me', { headers: { authorization: `Bearer ${login.json().access_token}` } });
  });
  expect(value.text).toBe('user-a');
});

test('--upstream picks and orders the hosts of an import', async () => {
  const files = { 'a.har': har(entry('/a', 'shop'), entry('https://mail.example/a', 'mail')) };
  const { replay } = await imported(files);
  expect(texts(await replay(inTurn('/a')))).toEqual(['shop']);
  expect(texts(await replay(inTurn('/a'), '--upstream', 'https://mail.example'))).toEqual(['mail']);
  const reordered = ['--upstream', 'https://mail.example/a', '--upstream', 'shop.example'];
  expect(texts(await replay(inTurn(''), ...reordered))).toEqual(['mail']);
  const { stderr } = await imported(files, '--upstream', 'mail=https://mail.example');
  expect(stderr).toMatch(/skipped 1 entry.*imported 1 call.*mail: https/s);
});

test('an imported model is replayed, never live, also when the config lists it', async () => {
  const postData = { mimeType: 'application/json', text: '{"model":"m"}' };
  const chat = entry('http://127.0.0.1:1/v1/chat/completions', '{}', { request: { ...POST, postData } });
  for (const config of ['', 'upstreams: { llm: { kind: model, url: "http://127.0.0.1:1" } }']) {
    const { replay, stderr } = await imported({ 'a.har': har(chat), 'toolreel.yaml': config });
    const ask = (model) => ['/v1/chat/completions', { json: { model } }];
    expect(stderr).toContain('(model)');
    expect(statuses(await replay(inTurn(ask('m'), ask('m'), ask('other'))))).toEqual([200, 200, 424]);
  }
});

test('importing a file again adds nothing, and --fresh replaces the takes', async () => {
  const { project } = await imported({ 'a.har': har(entry('/a', 'a')), 'b.har': har(entry('/b', 'b')) });
  await project.run(['import', 'a.har']);
  expect(project.files('recordings/default/takes')).toHaveLength(2);
  await project.run(['import', 'b.har', '--fresh']);
  expect(project.files('recordings/default/takes')).toEqual([expect.stringContaining('/b-')]);
});

test.each([
  ['http_interactions: []', /bad: is a Ruby VCR or Betamax cassette/],
  ['name: ci', /bad: .*holds no HTTP calls/],
  ['', /bad: is empty/],
  ['{"log": {"entries": [', /bad.*not valid JSON/],
  ['interactions:\n- a\n b: [', /bad:\d+:\d+: not valid YAML/],
  [zipped.subarray(0, 12), /bad: cannot be unpacked/],
])('a file that cannot be imported stops the import before anything is written: %j', async (bad, message) => {
  const { project, code, stderr } = await imported({ 'good.har': har(entry('/a', 'a')), bad });
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  expect(project.files()).toEqual(['bad', 'good.har']);
});

test('a HAR entry keeps a query that only its list has, and its login stays secret', async () => {
  const byId = (id) => entry('/q', `item ${id}`, { request: { queryString: pairs({ id }) } });
  const login = entry('https://user-a:a-long-password@shop.example/me', 'it is a-long-password');
  const { project, replay } = await imported({ 'a.har': har(byId('1'), byId('2'), login) });
  expect(filesHolding(project, ['a-long-password'])).toEqual(['a.har: a-long-password']);
  const replayed = await replay(inTurn('/q?id=2', '/q?id=1', '/q'));
  expect([texts(replayed).slice(0, 2), statuses(replayed)[2]]).toEqual([['item 2', 'item 1'], 424]);
});

test('a HAR body that is lost or garbled is named, not served', async () => {
  const lost = entry('/lost', undefined, { response: { bodySize: 500, content: { size: -1 } } });
  const garbled = entry('/garbled', '', { response: { content: { text: '{"a":1}', encoding: 'base64' } } });
  const { stderr } = await imported({ 'a.har': har(entry('/ok', 'ok'), lost, garbled) });
  expect(stderr).toMatch(/skipped 2 entries:\n.*was not saved\n.*is marked base64/);
});

test('an imported body with no stated type matches the same body with one', async () => {
  const posted = entry('/search', 'found', { request: { ...POST, postData: { text: '{"q": 1}' } } });
  const { replay } = await imported({ 'a.har': har(posted) });
  const headers = { authorization: 'Bearer test' };
  const asked = inTurn(
    ['/search', { json: { q: 1 } }],
    ['/search', { json: { q: 1 }, headers }],
    ['/search', { json: { q: 2 } }],
  );
  expect(statuses(await replay(asked))).toEqual([200, 200, 424]);
});

test("a cassette of older PyYAML, with a closing quote in column 1, keeps the text's last line break", async () => {
  const interaction = (path, body) =>
    `- request: {method: GET, uri: '${SHOP}/${path}', headers: {}}\n  response:\n    body:${body}\n    status: {code: 200}\n`;
  const cassette = `interactions:\n${interaction('a', " {string: 'one\n\n'}")}${interaction('b', "\n      string: 'two\n\n'")}`;
  const { replay } = await imported({ 'old.yaml': cassette });
  expect(texts(await replay(inTurn('/a', '/b')))).toEqual(['one\n', 'two\n']);
});

test("Playwright's attached bodies are read, but only from the HAR's folder", async () => {
  const attached = (path, _file) => entry(path, undefined, { response: { content: { size: 5, _file } } });
  const project = makeProject({
    'trace/shop.har': har(attached('/a', 'f00d.txt'), attached('/b', '../private.txt')),
    'trace/f00d.txt': 'hello',
    'private.txt': 'not for a recording',
  });
  const { stdout, stderr } = await project.run(['import', 'trace/shop.har']);
  expect(stdout + stderr).toContain("outside the HAR's folder");
  const { value } = await during(project, ['replay'], inTurn('/a', '/b'));
  expect([value[0].text, value[1].status]).toEqual(['hello', 424]);
});

test.each([
  ['Ruby VCR', 'http_interactions:\n- response:\n    body:\n      string: !binary |-\n        AAEC\n'],
  [
    'Ruby VCR',
    '---\n- !ruby/struct:VCR::HTTPInteraction\n  request: !ruby/struct:VCR::Request\n    method: :get\n',
  ],
  [
    'go-vcr',
    `version: 2\ninteractions:\n- request: {url: '${SHOP}', method: GET}\n  response: {code: 200}\n`,
  ],
])('a %s cassette is refused by its name', async (name, cassette) => {
  expect(await imported({ 'other.yaml': cassette })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(name),
  });
});
