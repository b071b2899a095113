import zlib from 'node:zlib';
import { expect, test } from 'vitest';
import { startApi } from '../support/api.js';
import { peakMb } from '../support/faults.js';
import { makeProject } from '../support/project.js';
import { during, inTurn, statuses, texts, trajectory } from '../support/proxy.js';

const MIB = 2 ** 20;
const CAPPED = { env: { NODE_OPTIONS: '--max-old-space-size=256' } };
const MOST_MB = 512;

/** 8,192 blocks that each say "128 KiB of zeros": 1 GiB. */
function zstdBomb(windowLog) {
  const block = (isLast) => [0x02 + isLast, 0x00, 0x10, 0x00];
  const blocks = Array.from({ length: 8192 }, (_, n) => block(Number(n === 8191)));
  return Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x00, (windowLog - 10) << 3, ...blocks.flat()]);
}

function bombs() {
  const zeros = Buffer.alloc(768 * MIB);
  const gzip = Buffer.concat(Array(128).fill(zlib.gzipSync(zeros.subarray(0, 8 * MIB))));
  const deflate = zlib.deflateSync(zeros, { level: 1 });
  return [
    ['gzip', gzip],
    ['gzip, gzip', zlib.gzipSync(gzip)],
    ['deflate', deflate],
    ['deflate', deflate.subarray(2, -4)],
    ['br', zlib.brotliCompressSync(zeros, { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 1 } })],
    ['zstd', zstdBomb(20)],
    ['zstd', zstdBomb(30)],
  ];
}

/** Records and replays under a heap cap, and checks the peak of all memory too. */
async function capped(handler, act, config = '{}') {
  const [api, project] = [await startApi(handler), makeProject({ 'toolreel.yaml': config })];
  const measured = async (proxy) => {
    const answers = await act(proxy);
    expect(peakMb(proxy.child)).toBeLessThan(MOST_MB);
    return answers;
  };
  const live = await during(project, ['record', '--upstream', api.url], measured, CAPPED);
  expect(live, live.stderr).toMatchObject({ code: 0 });
  return { api, project, live, replayed: await during(project, ['replay'], measured, CAPPED) };
}

test('a compression bomb is refused in either direction, and the proxy goes on', async () => {
  const all = bombs();
  const handler = ({ url }, response) => {
    const [encoding, body] = all[Number(url.slice(1))] ?? ['identity', 'fine'];
    response.writeHead(200, { 'content-encoding': encoding, 'content-length': body.length }).end(body);
  };
  const sent = all.map(([encoding, body]) => [
    '/upload',
    { body, headers: { 'content-encoding': encoding } },
  ]);
  const { live, replayed, api } = await capped(
    handler,
    inTurn(...sent, ...all.map((_, n) => `/${n}`), '/ok'),
  );
  const refusals = [413, 413, 413, 413, 413, 413, 400];
  expect(statuses(live)).toEqual([...refusals, ...all.map(() => 502), 200]);
  expect(statuses(replayed)).toEqual([...refusals, ...all.map(() => 424), 200]);
  expect(api.requests.filter(({ method }) => method === 'POST')).toEqual([]);
});

const nested = (open, close, depth, core = '1') => open.repeat(depth) + core + close.repeat(depth);
const typed = (type, body, path = '/find') => [path, { body, headers: { 'content-type': type } }];

test('deep nesting is refused in a request, and is only text in an answer or another format', async () => {
  const deep = [nested('[', ']', MIB), nested('{"a":', '}', MIB), '['.repeat(8 * MIB)];
  const wide = nested('[', ']', 250, Array(400_000).fill(1).join());
  const answers = [...deep, wide];
  const others = [
    typed('text/xml', nested('<token>', '</token>', 200_000)),
    typed('application/json', JSON.stringify({ query: nested('{a', '}', 30_000, '') }), '/graphql'),
    typed('application/json', JSON.stringify({ query: `{a(b:${nested('[', ']', 1500)})}` }), '/graphql'),
    typed('application/json', wide),
  ];
  const { live, replayed, project } = await capped(
    ({ url }, response) =>
      response.setHeader('content-type', 'application/json').end(answers[Number(url.slice(1))] ?? '{}'),
    inTurn(
      ...deep.map((body) => typed('application/json', body)),
      ...answers.map((_, n) => `/${n}`),
      ...others,
    ),
    'tools: { a: {} }',
  );
  for (const run of [live, replayed]) {
    expect(statuses(run)).toEqual([400, 400, 400, ...Array(6).fill(200), 400, 200]);
    expect(
      texts(run)
        .slice(3, 7)
        .every((text, n) => text === answers[n]),
    ).toBe(true);
  }
  expect(await trajectory(project)).toHaveLength(11);
});

const filled = (piece, lead = '', tail = '') => lead + piece.repeat((4 * MIB) / piece.length) + tail;

/** Each would take hours, or overflow a stack, in a pattern that backtracks. */
const AWKWARD = {
  'spaces in an element': filled(' ', '<token>', '<a></a>'),
  'spaces in XML-RPC': filled(' ', '<name>pass</name><value>', '</value>'),
  'spaces after a name': filled(' ', '{"token"', '}'),
  'open CDATA': filled('<token><![CDATA[', '</a>'),
  'open parts': filled('; name="token"\r\n\r\nx', '\r\n--b\r\n'),
  'open strings': filled('\\"token\\":\\"\\\\\\"', '{'),
  'escaped numbers': filled('\\"token\\":1,', '{'),
  backslashes: filled('\\', '{"password":"'),
  'JWT openings': filled('eyJ'),
  'a long JWT': filled('a', 'eyJhbGciOi.', '.b'),
  'PEM openings': filled('-----BEGIN PRIVATE KEY-----'),
  'URL openings': filled('://a:'),
  words: filled('a ', '{"secret":"', '"}'),
  lines: filled('\n ', 'a'),
  digits: filled('1', '[', ']'),
  pairs: filled('a=1&'),
  'a long id': filled('a', '{"jsonrpc":"2.0","method":"get","id":"', '"}'),
  addresses: JSON.stringify(Array.from({ length: 50_000 }, (_, n) => ({ email: `user${n}@example.com` }))),
};

test.each(Object.keys(AWKWARD))(
  'a large body of %s passes in both directions',
  { timeout: 60_000 },
  async (name) => {
    const body = AWKWARD[name];
    const { live, replayed } = await capped(
      (_, response) => response.writeHead(400).end(body),
      inTurn(typed('text/plain', body), typed('text/plain', `${body} x`, '/find/more')),
      'redact: { fields: [email] }',
    );
    expect([...statuses(live), ...statuses(replayed)]).toEqual([400, 400, 400, 400]);
  },
);
