import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalJson } from '../../../src/base/json/canonical.js';
import { parseJson, stringifyJson } from '../../../src/base/json/value.js';
import { swapIds } from '../../../src/traffic/calls/json-rpc.js';
import { modelTurnOf } from '../../../src/traffic/calls/model/turn.js';
import { OriginSwap } from '../../../src/traffic/calls/origins.js';
import { parsePairs } from '../../../src/traffic/calls/pairs.js';
import { Resolver } from '../../../src/traffic/calls/resolver.js';
import { evenEscapes, Route, routedPath } from '../../../src/traffic/calls/routes.js';
import { eventReader } from '../../../src/traffic/mcp/messages.js';
import { anyJson, forAll, inPieces, soup } from '../../support/fuzz.js';

const anyText = fc.oneof(
  fc.string({ unit: 'grapheme' }),
  soup('&', '=', '+', '%', ' ', '/', '__proto__', 'a'),
);

test('pairs read as URLSearchParams wrote them', () =>
  forAll(fc.array(fc.tuple(anyText, anyText)), (pairs) => {
    const sent = new URLSearchParams(pairs);
    const read = Object.entries(parsePairs(sent.toString())).map(([name, value]) => [name, [value].flat()]);
    expect(new Map(read)).toEqual(new Map([...sent.keys()].map((name) => [name, sent.getAll(name)])));
  }));

test('different bytes in a query never read as the same value', () => {
  const bytes = fc.array(fc.constantFrom('%FE', '%FF', '%25', 'FE', '%EF%BF%BD', '%C3', '%A9'), {
    maxLength: 3,
  });
  const read = new Map();
  forAll(
    bytes,
    (escapes) => {
      const { a } = parsePairs(`a=${escapes.join('')}`);
      expect(read.get(a) ?? escapes).toEqual(escapes);
      read.set(a, escapes);
    },
    3000,
  );
});

test('a route gives back the values that it was filled with', () => {
  const value = anyText.filter((text) => !/^\.{0,2}$/.test(text));
  forAll(fc.tuple(value, value), ([a, b]) => {
    const route = new Route('GET /x(1)/{a}/é/{b}.json', '/v1');
    const sent = Buffer.from(route.fill({ a, b })).toString('latin1');
    expect(route.match(routedPath(evenEscapes(sent)))).toEqual({ a, b });
  });
});

test('a stream is swapped as its whole body is, wherever it is cut', () => {
  const swap = new OriginSwap([
    { from: 'https://api.shop.example', to: 'http://127.0.0.1:1', basePath: '/v1' },
    { from: 'https://api.shop.example', to: 'http://127.0.0.1:2', basePath: '/v2/long' },
  ]);
  const origins = ['https://api.shop.example', 'https:\\/\\/api.shop.example', 'https://api.shop'];
  const text = soup(...origins, '/v1', '/v2/long', '/v2', ':443', ':8', '.', 'h', 'ttp', ' ', 'xmlns="', 'é');
  forAll(
    inPieces(text),
    ([whole, pieces]) => {
      const next = swap.stream();
      expect(Buffer.concat([...pieces.map((piece) => next(piece)), next()]).toString()).toBe(
        swap.text(whole),
      );
    },
    5000,
  );
});

test('swapping ids changes the id of each message, and nothing else', () => {
  const id = fc.oneof(fc.integer(), anyText);
  forAll(fc.tuple(id, id, anyJson, fc.constantFrom(0, 2)), ([recorded, live, data, indent]) => {
    const reply = (as) =>
      JSON.stringify([{ note: 'id', result: { id: recorded, data }, id: as }], null, indent);
    expect(swapIds(reply(recorded), new Map([[canonicalJson(recorded), live]]))).toBe(reply(live));
  });
});

test('JSON keeps its digits and its names through reading and writing', () =>
  forAll(anyJson, (value) => {
    const text = `[${JSON.stringify(value)},9007199254740993]`;
    expect(stringifyJson(parseJson(text))).toBe(text);
  }));

test('an event stream gives the same messages wherever it is cut', () => {
  const event = fc.tuple(
    anyJson,
    fc.constantFrom('\n', '\r\n'),
    fc.constantFrom('', ': ping', 'event: message'),
  );
  const stream = fc
    .array(event)
    .map((events) =>
      events
        .map(([result, end, lead]) =>
          [lead, `data: ${JSON.stringify({ jsonrpc: '2.0', result })}`, '', ''].join(end),
        )
        .join(''),
    );
  forAll(inPieces(stream), ([whole, pieces]) => {
    const read = eventReader();
    const texts = pieces.flatMap((piece) => read(piece)).map(({ text }) => text);
    expect(texts).toEqual(whole.match(/(?<=(?:^|\n)data: )[^\r\n]*/g) ?? []);
  });
});

const shapedLike = (...names) =>
  fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 5, depthSize: 'max' },
      fc.constantFrom(null, 0, -1, 1e9, true, '', ...names),
      fc.array(tie('value'), { maxLength: 2 }),
      tie('object'),
    ),
    object: fc.dictionary(fc.constantFrom(...names), tie('value'), { maxKeys: 5 }),
  })).object;

test('a model stream of any shape is read without a crash', () => {
  const names =
    'choices delta index tool_calls function arguments type message content content_block candidates parts response item output_index content_block_start content_block_delta message_start partial_json response.output_item.done';
  const paths = [
    '/v1/chat/completions',
    '/v1/responses',
    '/v1/messages',
    '/v1/models/m:streamGenerateContent',
  ];
  forAll(fc.tuple(fc.constantFrom(...paths), fc.array(shapedLike(...names.split(' ')))), ([path, events]) => {
    const stream = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
    expect(modelTurnOf(path, {}, stream)).toMatchObject({ url: path });
  });
});

test('two JSON requests get one key only if they say the same', () => {
  const upstream = { name: 'api', kind: 'http', origin: '', basePath: '', ignore: [] };
  const resolver = new Resolver(upstream, {});
  const said = new Map();
  const body = shapedLike('query', '{a}', '{b}', 'variables', 'method', 'params', 'extensions', 'grant_type');
  forAll(
    body,
    (value) => {
      const request = { method: 'POST', target: '/x', headers: [], body: Buffer.from(JSON.stringify(value)) };
      const { key } = resolver.resolve(request);
      const meaning = canonicalJson({ ...value, variables: value.variables ?? {} });
      expect(said.get(key) ?? meaning).toBe(meaning);
      said.set(key, meaning);
    },
    2000,
  );
});
