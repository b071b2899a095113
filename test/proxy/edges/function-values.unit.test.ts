import fc from 'fast-check';
import { expect, test } from 'vitest';
import { namedArgs } from '../../../src/proxy/edges/functions/arguments.js';
import { outcomeOfThrown, thrownFor } from '../../../src/proxy/edges/functions/thrown.js';
import { decodeValue, encodeValue } from '../../../src/proxy/edges/functions/values.js';

const overWire = (message) => JSON.parse(JSON.stringify(message));

test('any value of the kept types comes back as it was', () => {
  const values = fc.anything({ withBigInt: true, withDate: true, withMap: true, withSet: true, maxDepth: 3 });
  fc.assert(
    fc.property(values, (value) => {
      const types = [];
      const json = encodeValue(value, 'result', types);
      expect(decodeValue(overWire(json), overWire(types))).toStrictEqual(value);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('any other value is refused by its place', () => {
  const circle = { rows: [] };
  circle.rows.push(circle);
  expect(() => encodeValue(circle, 'result')).toThrow('result.rows.0 holds itself');
  expect(() => encodeValue({ a: new (class Money {})() }, 'result')).toThrow('result.a is of the type Money');
  expect(() => encodeValue([() => 1], 'result')).toThrow('result.0 is of the type Function');
  expect(() => encodeValue([1].values(), 'result')).toThrow('cannot be recorded');
});

test("every argument counts, but a framework's context does not", () => {
  expect(
    namedArgs([
      { id: 7, note: undefined },
      { toolCallId: 'c1', messages: [] },
    ]),
  ).toStrictEqual({ id: 7 });
  expect(namedArgs([{ id: 7 }, { status: 'open' }])).toStrictEqual({ id: 7, arg2: { status: 'open' } });
  expect(namedArgs(['SELECT ?', [1], { configurable: {} }])).toStrictEqual({ arg1: 'SELECT ?', arg2: [1] });
});

test('what was thrown comes back with its class, name, fields and cause', () => {
  const again = (thrown) => thrownFor(overWire(outcomeOfThrown(thrown)));
  const error = Object.assign(new TypeError('fetch failed', { cause: new RangeError('port') }), {
    at: new Date(0),
  });
  expect(again(error)).toStrictEqual(error);
  expect(again(new DOMException('late', 'TimeoutError'))).toMatchObject({
    name: 'TimeoutError',
    message: 'late',
  });
  expect([again('no'), again({ code: 7 })]).toEqual(['no', { code: 7 }]);
});
