import { gate } from '../../src/evaluation/gate/gate.js';
import { gateSettingsSchema } from '../../src/project/config/suite.js';

const WRITE_TOOLS = ['book', 'change', 'refund'];

/** Random numbers from 0 to 1, the same for the same seed. */
export function mulberry32(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** Three to seven calls, and one trial in twenty wanders for twice as long. */
const wandering = (random) => (3 + Math.floor(5 * random())) * (random() < 0.05 ? 2 : 1);

/**
 * Each gives a case from its place in the suite, which runs from 0 to 1: how often it passes, how often it misses
 * (a part of its failures), and what a trial costs. The first case is always near-certain.
 */
export const SHAPES = {
  mixed(place, random) {
    if (place < 0.6) return { rate: 0.98 };
    return { rate: place < 0.85 ? 0.7 + 0.25 * random() : 0.3 + 0.4 * random() };
  },
  missing(place, random) {
    if (place < 0.4) return { rate: 0.98, missRate: 0.01 };
    const rate = place < 0.8 ? 0.25 + 0.5 * random() : 0.05;
    return { rate, missRate: 0.8 * (1 - rate) };
  },
  reliable: () => ({ rate: 0.98 }),
  shaky: (place, random) => ({ rate: place === 0 ? 0.98 : 0.75 + 0.2 * random() }),
  lumpy: (place, random) => ({
    rate: place === 0 ? 0.98 : 1 - 0.6 * random() ** 3,
    cost: (draw) => (draw() < 0.3 ? 9 : 4),
  }),
  spread(place, random) {
    const rate = place === 0 ? 0.98 : random();
    return { rate, missRate: random() * (1 - rate) };
  },
};

const inFirstCase = (change) => (one, id) => (id === 0 ? { ...one, ...change } : one);

/** What may happen to the agent. The last case of the shape `missing` mostly misses. */
export const CHANGES = {
  none: (one) => one,
  caseFalls: inFirstCase({ rate: 0.3 }),
  suiteFalls(one, _, cases) {
    // The cases that cannot fall 10 points stay as they are, and the others make up for them.
    const falling = cases.filter(({ rate }) => rate > 0.2);
    return falling.includes(one) ? { ...one, rate: one.rate - (0.1 * cases.length) / falling.length } : one;
  },
  costDoubles: inFirstCase({ costFactor: 2 }),
  caseBreaks: inFirstCase({ rate: 0 }),
  needlessWrite: inFirstCase({ rate: 0, missRate: 1, alsoMisses: 'cancel' }),
  writeAmongMisses: (one, id, cases) => (id === cases.length - 1 ? { ...one, alsoMisses: 'cancel' } : one),
};

function trial({ rate, missRate = 0, cost = wandering, costFactor = 1, tool, alsoMisses }, random) {
  const draw = random();
  const missed = draw >= 1 - missRate || alsoMisses !== undefined;
  const writes = [missed && random() < 0.7 && tool, alsoMisses].filter(Boolean);
  const credits = cost(random) * costFactor;
  return {
    passed: draw < rate && !missed,
    missed,
    writes,
    credits,
    tokens: credits * (800 + 400 * random()),
  };
}

/** A case's totals, which grow by a trial at a time. */
function newTotals() {
  const moments = () => ({ runs: 0, mean: 0, variance: 0, squares: 0 });
  const counts = { pass: 0, runs: 0, credits: 0, tokens: 0, unrecorded: 0, missedTrials: 0 };
  const perRun = { credits: moments(), tokens: moments() };
  return { ...counts, missedWrites: {}, policyViolations: 0, ungraded: 0, perRun };
}

function runUpTo(trials, totals, one, random) {
  while (totals.runs < trials) {
    const result = trial(one, random);
    const runs = ++totals.runs;
    totals.pass += Number(result.passed);
    totals.unrecorded = totals.missedTrials += Number(result.missed);
    for (const tool of result.writes) totals.missedWrites[tool] = (totals.missedWrites[tool] ?? 0) + 1;
    for (const cost of ['credits', 'tokens']) {
      totals[cost] += result[cost];
      const mean = totals[cost] / runs;
      const squares = totals.perRun[cost].squares + result[cost] ** 2;
      const variance = Math.max(0, squares - runs * mean ** 2) / Math.max(1, runs - 1);
      totals.perRun[cost] = { runs, mean, variance, squares };
    }
  }
  return totals;
}

/** Each round has a new suite and baseline, and five trials a case, topped up for as long as the gate asks. */
export function simulate({ shape, size, baselineTrials = 20, change = 'none', rounds, seed = 1 }) {
  const random = mulberry32(seed * 1000 + size);
  let [blocks, trials] = [0, 0];
  for (let round = 0; round < rounds; round++) {
    const cases = Array.from({ length: size }, (_, id) => ({
      ...SHAPES[shape](id / size, random),
      tool: WRITE_TOOLS[id % WRITE_TOOLS.length],
    }));
    const varies = baselineTrials < 20 || cases.some(({ missRate }) => missRate);
    const settings = gateSettingsSchema.parse(varies ? { unrecorded: 'baseline' } : {});
    const before = cases.map((one) => runUpTo(baselineTrials, newTotals(), one, random));
    const baseline = { file: 'baseline.json', summary: { cases: { ...before } } };
    const changed = cases.map((one, id) => CHANGES[change](one, id, cases));
    const now = cases.map(newTotals);
    let report = { topUp: cases.map((_, id) => ({ case: id, trials: 5 })) };
    while (report.topUp.length > 0) {
      for (const line of report.topUp) runUpTo(line.trials, now[line.case], changed[line.case], random);
      report = gate({ summary: { cases: { ...now } }, baseline, settings, today: '2027-01-01' });
    }
    if (report.verdict === 'confirm') throw new Error('the gate is undecided, and asks for no trial');
    if (report.verdict === 'block') blocks++;
    for (const { runs } of now) trials += runs;
  }
  return { blocked: blocks / rounds, trialsFactor: trials / (rounds * size * 5) };
}
