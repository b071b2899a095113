import { deflateRawSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { Addresses } from '../../../src/proxy/edges/http/addresses.js';
import { AddressStuck } from '../../../src/proxy/edges/http/write-back.js';
import { forAll, inPieces, soup } from '../../support/fuzz.js';

const API = 'https://api.shop.example';
const PROXY = 'http://127.0.0.1:8700';

function rewritingFor(...origins) {
  const addresses = new Addresses('127.0.0.1');
  for (const [at, origin] of origins.entries())
    addresses.all.push({ upstream: { name: `api${at}`, origin, basePath: '' }, port: 8700 + at });
  return addresses.rewriting(addresses.all[0], '127.0.0.1:8700', '', 's');
}
const { outward, writeBack } = rewritingFor(API);
const written = (body, type = 'application/json') =>
  writeBack.body(Buffer.from(body), [['content-type', type]]).toString();

test.each([
  ['//api.shop.example/a', '//127.0.0.1:8700/a'],
  ['http://api.shop.example/a', `${PROXY}/a`],
  ['HTTPS://API.Shop.Example:443/a', `${PROXY}/a`],
  ['http://api.shop.example:80/a', `${PROXY}/a`],
  ['http://api.shop.example:443/a', `${PROXY}/a`],
  ['<//api.shop.example:443/a>; rel=next', '<//127.0.0.1:8700/a>; rel=next'],
  ['0;url=//api.shop.example', '0;url=//127.0.0.1:8700'],
  ['"\\/\\/api.shop.example\\/a"', '"\\/\\/127.0.0.1:8700\\/a"'],
  ['https:&#x2F;&#x2F;api.shop.example', 'http:&#x2F;&#x2F;127.0.0.1:8700'],
])('the link %s stays on the proxy', (link, expected) => {
  expect(outward.text(link)).toBe(expected);
  expect(outward.body(Buffer.from(link), [['content-type', 'text/html']]).toString()).toBe(expected);
});

test.each([
  'wss://api.shop.example/a',
  'file:///api.shop.example',
  '//api.shop.example:8443/a',
  '//api.shop.example.org',
  'xmlns="http://api.shop.example/doc"',
])('%s is no link to the upstream', (text) => expect(outward.text(text)).toBe(text));

test('where each scheme is an upstream, a link leads to its own', () => {
  const both = rewritingFor(API, 'http://api.shop.example').outward;
  expect(both.text(`${API}/a http://api.shop.example/a`)).toBe(`${PROXY}/a http://127.0.0.1:8701/a`);
});

test('a stream is swapped as its whole text is', () => {
  const text = soup(
    '//api.shop.example',
    '\\/\\/API.shop.example',
    'https:',
    'http:',
    'wss:',
    '/',
    ':443',
    ':80',
    ' ',
    '.',
  );
  forAll(
    inPieces(text),
    ([whole, pieces]) => {
      const next = outward.stream();
      expect(Buffer.concat([...pieces.map((piece) => next(piece)), next()]).toString()).toBe(
        outward.text(whole),
      );
    },
    3000,
  );
});

const base64 = (text) => Buffer.from(text).toString('base64');
const wrapped = (text, lineBreak) =>
  base64(text)
    .match(/.{1,60}/g)
    .join(lineBreak);
const fileOn = (origin, lead = '') =>
  `${lead}# Ünïcode ???>>>\nSee ${origin}/docs, and ${origin.replace(/^\w+:/, '')}/more. ${'~'.repeat(41)}\n`;

test.each([
  ['base64 in JSON', (file) => JSON.stringify({ content: base64(file) })],
  ['wrapped base64 in JSON', (file) => JSON.stringify({ content: `${wrapped(file, '\n')}\n` })],
  ['base64 after a line break', (file) => JSON.stringify({ content: `intro text\n${base64(file)}` })],
  ['MIME', (file) => `Subject: x\r\n\r\n${wrapped(file, '\r\n')}\r\n`, 'message/rfc822'],
  ['base64url', (file) => JSON.stringify({ raw: Buffer.from(file).toString('base64url') })],
  ['a data URL', (file) => JSON.stringify([`data:text/plain;base64,${base64(file)}`])],
  ['base64 twice', (file) => JSON.stringify([base64(JSON.stringify({ content: base64(file) }))])],
  [
    'a form',
    (file) => new URLSearchParams({ content: base64(file) }).toString(),
    'application/x-www-form-urlencoded',
  ],
  ['hex', (file) => JSON.stringify([Buffer.from(file).toString('hex')])],
  ['raw bytes', (file) => file, 'application/octet-stream'],
  [
    'a part beside a binary one',
    (file) => `--b\r\n\r\n\0\0\r\n--b\r\n\r\n${file}\r\n--b--`,
    'multipart/form-data',
  ],
])('a file written back as %s names the API', (_name, encode, type = undefined) => {
  for (const lead of ['', 'a', 'ab'])
    expect(written(encode(fileOn(PROXY, lead)), type)).toBe(encode(fileOn(API, lead)));
});

test('so do base64 with escaped slashes, base64 in a query, and a bare host', () => {
  const escaped = JSON.stringify([base64(fileOn(PROXY))])
    .replaceAll('/', '\\/')
    .replaceAll('+', '\\u002B');
  expect(JSON.parse(written(escaped))).toEqual([base64(fileOn(API))]);
  const target = (origin) => `/put?content=${encodeURIComponent(base64(fileOn(origin)))}`;
  expect(writeBack.target(target(PROXY))).toBe(target(API));
  expect(written('["127.0.0.1:8700", "127.0.0.1:87001"]')).toBe('["api.shop.example", "127.0.0.1:87001"]');
});

test.each([
  ['gzip', gzipSync(fileOn(PROXY))],
  ['gzip in base64', base64(gzipSync(fileOn(PROXY)))],
  ['zip', Buffer.concat([Buffer.from('PK\x03\x04'.padEnd(30, '\0')), deflateRawSync(fileOn(PROXY))])],
  ['tar', `name\0\0\0${fileOn(PROXY)}`],
  ['UTF-16', Buffer.from(fileOn(PROXY), 'utf16le')],
  ['base64 with a prefix stuck on', `x${base64(fileOn(PROXY))}`],
])("the proxy's address in %s is refused", (_name, body) => {
  expect(() => written(body, 'application/octet-stream')).toThrow(AddressStuck);
});

test('a signed token, and data without the address, keep their bytes', () => {
  const token = `eyJhbGciOiJub25lIn0.${Buffer.from(JSON.stringify({ htu: PROXY })).toString('base64url')}.c2ln`;
  const body = Buffer.from(JSON.stringify([token, base64(fileOn(API)), base64(gzipSync(fileOn(API)))]));
  expect(writeBack.body(body, [])).toBe(body);
});
