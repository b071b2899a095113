import { readFileSync } from 'node:fs';
import { gunzipSync, gzipSync, inflateRawSync, inflateSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { openaiStandIn } from '../support/chat-stand-in.js';
import { startCollector } from '../support/collector.js';
import { JUDGE_ENV, RUBRIC } from '../support/judge.js';
import { liveSuite } from '../support/suite.js';

/** Every secret holds this, in every encoding but base64 and UTF-16. */
const MARK = 'Planted9q';
const secret = (name) => `${name}/${MARK}+0123456789=`;
const base64 = (text) => Buffer.from(text).toString('base64');
const SIGNS = [
  Buffer.from(MARK),
  Buffer.from(MARK, 'utf16le'),
  ...[0, 1, 2].map((skip) => Buffer.from(base64(MARK.slice(skip, skip + 6)))),
];

const copiesOf = (value) =>
  [
    value,
    encodeURIComponent(value),
    encodeURIComponent(encodeURIComponent(value)),
    value.replaceAll('/', '\\/'),
    ...['', 'a', 'ab'].map((lead) => base64(`${lead}${value} and more`)),
    Buffer.from(value).toString('base64url'),
  ].join(' ');

const post = (type, body, headers = {}) => [
  '/find',
  { method: 'POST', headers: { 'content-type': type, ...headers }, body },
];
const header = (name, value) => ['/get', { headers: { [name]: value } }];
const POSITIONS = {
  bearer: (value) => header('authorization', `Bearer ${value}`),
  basic: (value) => header('authorization', `Basic ${base64(`user:${value}`)}`),
  header: (value) => header('x-api-key', value),
  cookie: (value) => header('cookie', `a=1; session=${value}`),
  declared: (value) => header('x-customer', value),
  query: (value) => [`/get?access_token=${encodeURIComponent(value)}`, {}],
  form: (value) => post('application/x-www-form-urlencoded', `client_secret=${encodeURIComponent(value)}`),
  json: (value) => post('application/json', JSON.stringify({ a: [{ apiKey: value }] })),
  nested: (value) => post('application/json', JSON.stringify({ a: JSON.stringify({ password: value }) })),
  xml: (value) => post('text/xml', `<a><Password>${value}</Password></a>`),
  part: (value) =>
    post(
      'multipart/form-data; boundary=b',
      `--b\r\nContent-Disposition: form-data; name="secret"\r\n\r\n${value}\r\n--b--\r\n`,
    ),
};
const ISSUED = {
  '/json': (response) => response.end(JSON.stringify({ access_token: secret('issued') })),
  '/cookie': (response) => response.setHeader('set-cookie', `sid=${secret('jar')}; Secure`).end(),
  '/redirect': (response) =>
    response.setHeader('location', `/next#id_token=${encodeURIComponent(secret('link'))}`).end(),
  '/gzip': (response) =>
    response
      .setHeader('content-encoding', 'gzip')
      .end(gzipSync(JSON.stringify({ secret: secret('packed') }))),
  '/utf16': (response) => response.end(Buffer.from(`\ufeff{"password":"${secret('wide')}"}`, 'utf16le')),
  '/stream': (response) => {
    const event = `data: {"refresh_token":"${secret('split')}"}\n\n`;
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(event.slice(0, 34));
    setTimeout(() => response.end(event.slice(34)), 20);
  },
};
const ALL = [...Object.keys(POSITIONS), 'issued', 'jar', 'link', 'packed', 'wide', 'split'].map(secret);
const CALLS = [
  ['/early', {}],
  ...Object.entries(POSITIONS).map(([name, request]) => request(secret(name))),
  ...Object.keys(ISSUED).map((path) => [path, {}]),
  ['/late', {}],
];

// It repeats all that it sees, in its answer and on stderr.
const AGENT = `
  const seen = [input, env.SHOP_API_KEY];
  for (const [path, options] of JSON.parse(fs.readFileSync(env.CALLS, 'utf8'))) {
    const text = await (await fetch(env.TOOLREEL_URL + path, options)).text();
    seen.push(path, options, text.replaceAll('\\0', ''));
  }
  if (trial === 1) await get('/unrecorded?api_key=' + encodeURIComponent(env.SHOP_API_KEY));
  console.error(JSON.stringify(seen));
  answer({ seen });`;

/** The bytes, and whatever is packed into them as base64, as in the HTML report and in a binary body. */
function unpacked(bytes) {
  const runs = bytes.toString('latin1').match(/[A-Za-z\d+/]{24,}/g) ?? [];
  const open = (run) =>
    [Buffer.from, gunzipSync, inflateSync, inflateRawSync].flatMap((unpack) => {
      try {
        return [unpack(Buffer.from(run, 'base64'))];
      } catch {
        return [];
      }
    });
  return Buffer.concat([bytes, ...runs.flatMap(open)]);
}

test('planted secrets turn up in no file, log, report, span or judge request', async () => {
  const [judge, collector] = [await openaiStandIn(), await startCollector()];
  const handler = ({ url }, response) =>
    ISSUED[url]
      ? void ISSUED[url](response)
      : response.end(/early|late/.test(url) ? ALL.map(copiesOf).join('\n') : '{}');
  const planted = {
    input: { task: 'log in', password: secret('input') },
    description: `Uses ${secret('input')}`,
    context: `The key is ghp_${MARK}${'a1'.repeat(14)}`,
    overrides: [{ tool: 'absent', respond: { status: 200, body: { access_token: secret('override') } } }],
    expect: { never: [{ tool: 'absent', args: { api_key: { $in: [secret('key')] } } }] },
  };
  const suite = await liveSuite(AGENT, {
    handler,
    cases: { a: planted },
    files: { 'calls.json': CALLS, 'rubric.yaml': RUBRIC },
    config: {
      redact: { headers: ['x-customer'], env: ['SHOP_API_KEY'] },
      judge: { api: 'openai', model: 'gpt-4.1-mini', url: judge.url, rubric: 'rubric.yaml' },
    },
  });
  const inputs = suite.files();
  const env = {
    ...JUDGE_ENV,
    ...collector.env,
    CALLS: suite.path('calls.json'),
    SHOP_API_KEY: secret('env'),
    // A password matches in replay by the variable that holds it.
    FIRST: secret('nested'),
    SECOND: secret('xml'),
  };
  const agent = `-- ${process.execPath} quiet.mjs`;
  suite.write('quiet.mjs', `console.log = console.error = () => {}; await import('./agent.mjs');`);
  const places = {};
  for (const [command, exitCode] of [
    ['run --record --out recorded', 0],
    ['grade recorded', 0],
    ['report recorded', 0],
    ['eval --trials 2 --out replayed', 1],
    [`record served --log --trajectory record.jsonl ${agent}`, 0],
    [`replay served --log --trajectory replay.jsonl ${agent}`, 0],
    [`observe --log ${agent}`, 0],
    ['trajectory', 0],
    ['export a --har a.har', 0],
  ]) {
    const { code, stdout, stderr } = await suite.toolreel(command, { env });
    expect(code, `${command}\n${stderr}`).toBe(exitCode);
    places[command] = Buffer.from(stdout + stderr);
  }
  expect(judge.requests.length).toBeGreaterThan(0);
  expect(collector.spans().length).toBeGreaterThan(CALLS.length);
  expect(suite.api.requests.some(({ url }) => url.includes(MARK))).toBe(true);

  places.judge = Buffer.from(judge.requests.map(({ text }) => text).join());
  places.spans = Buffer.concat(collector.requests.map(({ body }) => body));
  for (const file of suite.files()) if (!inputs.includes(file)) places[file] = readFileSync(suite.path(file));
  const leaks = Object.entries(places).flatMap(([place, bytes]) => {
    const all = unpacked(bytes);
    const at = Math.max(...SIGNS.map((sign) => all.indexOf(sign)));
    return at === -1 ? [] : [`${place}: ${all.subarray(Math.max(0, at - 40), at + 20)}`];
  });
  expect(leaks).toEqual([]);
});
