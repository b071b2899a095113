import fc from 'fast-check';

/** The same inputs on every run. FUZZ_SEED picks others, and FUZZ_FACTOR tries that many times more. */
export function forAll(arbitrary, check, runs = 400) {
  const { FUZZ_SEED = 1, FUZZ_FACTOR = 1 } = process.env;
  fc.assert(
    fc.property(arbitrary, (value) => void check(value)),
    { seed: Number(FUZZ_SEED), numRuns: runs * Number(FUZZ_FACTOR) },
  );
}

/** Text made of pieces that mean something to a parser. */
export const soup = (...pieces) =>
  fc.string({ unit: fc.constantFrom(...pieces), maxLength: 16, size: 'max' });

const awkward = soup(
  '"',
  '\\',
  '/',
  '{',
  '}',
  '[',
  ']',
  ':',
  ',',
  ' ',
  '\n',
  '\u2028',
  'é',
  '😀',
  'id',
  '1',
  'n',
);
const name = fc.oneof(
  awkward,
  fc.constantFrom('__proto__', 'constructor', 'toJSON', 'isLosslessNumber', 'id', '7'),
);

export const jsonOf = (names, leaves) =>
  fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.oneof(fc.constantFrom(null, true, 1e21, 0.1), fc.integer(), awkward, ...leaves),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.array(fc.tuple(fc.oneof(name, ...names), tie('value')), { maxLength: 4 }).map(Object.fromEntries),
    ),
  })).value;

export const anyJson = jsonOf([], []);

/** A text, with its bytes cut at random places. */
export const inPieces = (text) =>
  fc.tuple(text, fc.array(fc.nat(2000), { maxLength: 30, size: 'max' })).map(([whole, places]) => {
    const bytes = Buffer.from(whole);
    const cuts = [0, ...places.map((at) => at % (bytes.length + 1)).sort((a, b) => a - b)];
    return [whole, cuts.map((start, index) => bytes.subarray(start, cuts[index + 1]))];
  });
