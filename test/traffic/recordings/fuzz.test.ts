import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ToolreelError } from '../../../src/base/errors.js';
import { readEntries } from '../../../src/traffic/recordings/import/read.js';
import { bodyBytes, storeBody } from '../../../src/traffic/recordings/stored-body.js';
import { anyJson, forAll, soup } from '../../support/fuzz.js';
import { makeProject } from '../../support/project.js';

test('a stored body gives its bytes back, also after its file is formatted anew', () => {
  const json = fc
    .tuple(anyJson, fc.constantFrom(0, 1, 2, 4, '\t'), fc.constantFrom('', '\n', '\r\n', ' '))
    .map(([value, indent, end]) => JSON.stringify([value], null, indent) + end);
  const text = soup(
    '{',
    '}',
    '[',
    ']',
    '"a"',
    '"\\u00e9"',
    '"\\ud800"',
    ':',
    ', ',
    '\n',
    '\r',
    '\ufeff',
    '1.0',
    '-0',
    '1e400',
  );
  forAll(
    fc.oneof(json, text, fc.uint8Array()),
    (body) => {
      const file = JSON.stringify(storeBody(Buffer.from(body)), null, 3).replaceAll('\n', '\r\n');
      expect(bodyBytes(JSON.parse(Buffer.from(file).toString())).toString('hex')).toBe(
        Buffer.from(body).toString('hex'),
      );
    },
    2000,
  );
});

const header = { name: 'content-type', value: 'application/json' };
const url = 'https://api.shop.example/a?b=1';
const SAMPLES = [
  {
    log: {
      entries: [
        {
          startedDateTime: '2027-01-01T00:00:00Z',
          time: 1,
          request: {
            method: 'POST',
            url,
            headers: [header],
            postData: { mimeType: 'a/b', text: '{}', params: [header] },
          },
          response: {
            status: 200,
            headers: [header],
            content: { size: 2, text: 'e30=', encoding: 'base64' },
          },
        },
      ],
    },
  },
  {
    interactions: [
      {
        request: { method: 'POST', uri: url, headers: { a: ['b'] }, body: '{}' },
        response: { status: { code: 200 }, headers: { a: ['b'] }, body: { string: '{}' } },
      },
    ],
  },
];

const placesIn = (value, path = []) => [
  path,
  ...(typeof value === 'object'
    ? Object.keys(value).flatMap((key) => placesIn(value[key], [...path, key]))
    : []),
];
const changed = (value, [step, ...rest], to) =>
  step === undefined ? to : Object.assign(structuredClone(value), { [step]: changed(value[step], rest, to) });

test('a HAR or a cassette with any one value changed is read, or refused with a message', () => {
  const project = makeProject();
  const places = SAMPLES.flatMap((sample) => placesIn(sample).map((path) => [sample, path]));
  forAll(
    fc.tuple(fc.constantFrom(...places), fc.option(anyJson, { nil: undefined })),
    ([[sample, path], to]) => {
      project.write('file', JSON.stringify(changed(sample, path, to)) ?? '');
      let outcome;
      try {
        outcome = readEntries(project.path('file'), project.dir, {}).lists;
      } catch (error) {
        outcome = error instanceof ToolreelError ? [] : error;
      }
      expect(outcome).toBeInstanceOf(Array);
    },
    1000,
  );
});
