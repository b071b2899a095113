import fc from 'fast-check';
import { expect, test } from 'vitest';
import { redactSchema } from '../../../src/project/config/proxy.js';
import { Copies } from '../../../src/traffic/secrets/copies.js';
import { textRedactor } from '../../../src/traffic/secrets/redact-text.js';
import { anyJson, forAll, jsonOf, soup } from '../../support/fuzz.js';

const redactor = (config = {}) => textRedactor(redactSchema.parse(config), {});
const secret = soup('"', '\\', '/', '+', '=', '&', ' ', '<', 'é', '😀', 'n', '1').chain((lead) =>
  soup('"', '\\', '/', '%', 'z').map((tail) => `${lead}Planted98765${tail}`),
);
const indent = fc.constantFrom(0, 2, '\t');

test('a named secret goes at any depth of JSON in JSON, and all else stays', () =>
  forAll(
    fc.tuple(anyJson, secret, anyJson, indent, fc.nat(2)),
    ([before, password, after, spacing, depth]) => {
      const wrapped = (value) => {
        let text = JSON.stringify({ before, password: value, after }, null, spacing);
        for (let level = 0; level < depth; level++) text = JSON.stringify({ inner: text });
        return text;
      };
      expect(redactor()(wrapped(password))).toBe(wrapped('TOOLREEL_REDACTED_password_1'));
    },
  ));

test('JSON stays JSON whatever is redacted in it, also on a second pass', () => {
  const names = fc.constantFrom('password', 'token', 'account', 'Authorization');
  const leaves = [
    secret,
    fc.constantFrom(123456789012, -123456789012.5, '123456789012', '\nuser@example.com"', 'x?api_key=a\\b"c'),
    soup(
      '<password>',
      '</password>',
      ' secret="',
      " secret='",
      "'",
      '"',
      '\\',
      'a',
      '/>',
      '(password: "',
      '://a:b@c',
    ),
  ];
  forAll(
    fc.tuple(jsonOf([names, names], leaves), indent),
    ([value, spacing]) => {
      const redact = redactor({ fields: ['account'], patterns: ['\\S+@example\\.com\\S*'] });
      const redacted = redact(JSON.stringify([value], null, spacing));
      expect(() => JSON.parse(redacted)).not.toThrow();
      expect(redacted).not.toContain('user@example');
      expect(() => JSON.parse(redact(redacted))).not.toThrow();
    },
    3000,
  );
});

test('JSON with no secret in it is left as it is', () =>
  forAll(
    jsonOf([fc.constantFrom('author', 'keyword', 'max_tokens', 'design', 'passengers')], []),
    (value) => {
      expect(redactor()(JSON.stringify(value))).toBe(JSON.stringify(value));
    },
  ));

test('a copy is found at any offset and in any encoding, among other secrets', () => {
  const around = soup('_', 'a', 'Plan', '-', ':');
  const encodings = [String, encodeURIComponent, (text) => JSON.stringify(text).slice(1, -1)];
  const encoding = fc.constantFrom(...encodings, 'base64', 'base64url');
  forAll(
    fc.tuple(fc.array(secret, { maxLength: 4 }), secret, around, around, encoding),
    ([others, value, before, after, encode]) => {
      const copies = new Copies();
      for (const known of [...others, value]) copies.add(known, 'GONE');
      const scrubbed =
        typeof encode === 'string'
          ? Buffer.from(copies.scrub(Buffer.from(before + value + after).toString(encode)), encode).toString()
          : copies.scrub(before + encode(value) + after);
      expect(scrubbed).not.toContain('Planted');
      expect([scrubbed.startsWith(before), scrubbed.endsWith(after)]).toEqual([true, true]);
    },
  );
});
