import { asText } from '../../../base/json/value.js';
import { valuesAt } from '../../calls/arg-rules.js';
import type { Call, LoosenedValue } from '../../calls/call.js';
import type { TakeFile } from '../../recordings/format.js';
import { DAY_MS, dayIn, momentIn } from '../../values/times.js';

/** An agent reads its clock, thinks for a while, and then sends the call. */
const LEAST_SLACK_MS = 10_000;
/** It may also round a long span to the minute. */
const SLACK_SHARE = 0.02;
const MOST_SLACK_MS = 5 * 60_000;
/** The times of one call come from one reading of the clock, so the spans between them hardly vary. */
const SPAN_SLACK_MS = 1500;
/** A range that has moved by more than this share of its length is another range. */
const MOST_SHIFT = 0.25;
/** One agent is about as late with each of its calls, so within a take a wider gap is meant. */
const SLACK_IN_TAKE_MS = 30_000;

/** The recorded calls that count as asking for the same times. */
interface KnownAges {
  ages: number[];
  byTake: Map<TakeFile, { ages: number[]; times: string }>;
}

/** The values of a call that `normalize: [age]` names. */
export function agedValues({ args, rules }: Call): LoosenedValue[] {
  return rules.aged.flatMap((path) =>
    valuesAt(args, path).map((value) => ({ name: path.join('.'), field: path.at(-1) ?? '', value })),
  );
}

function agesOf(times: readonly string[], sentAt: number): number[] {
  return times.flatMap((text) => {
    const day = dayIn(text);
    const age =
      day === undefined
        ? sentAt - (momentIn(text) ?? Number.NaN)
        : (Math.floor(sentAt / DAY_MS) - day) * DAY_MS;
    return Number.isNaN(age) ? [] : age;
  });
}

/** How far apart two calls' ages are, or infinity if they ask for different times. */
function gapBetween(ages: readonly number[], others: readonly number[]): number {
  const gaps = ages.map((age, at) => age - (others[at] ?? Number.NaN));
  const length = Math.max(...ages) - Math.min(...ages) || Number.POSITIVE_INFINITY;
  const slack = Math.min(
    MOST_SLACK_MS,
    LEAST_SLACK_MS + SLACK_SHARE * Math.max(...ages.map(Math.abs)),
    Math.max(LEAST_SLACK_MS, MOST_SHIFT * length),
  );
  const [least, most] = [Math.min(...gaps), Math.max(...gaps)];
  const widest = Math.max(-least, most);
  return widest <= slack && most - least <= SPAN_SLACK_MS + slack / 20 ? widest : Number.POSITIVE_INFINITY;
}

/**
 * Gives calls whose times have the same age one key. "The last hour" at 10:00 and at 15:30 is one call, and "the last
 * five minutes" is another. The plain key has a mark in each time's place; this adds which of the recorded ages it is.
 */
export class Ages {
  private readonly known = new Map<string, KnownAges[]>();
  /** A call with the very times that were recorded asks for the same thing, whenever it is sent. */
  private readonly exact = new Map<string, string>();

  private nearest(
    key: string,
    ages: number[],
    recorded?: { take: TakeFile; times: string },
  ): number | undefined {
    const gaps = (this.known.get(key) ?? []).map((known) => {
      const own = recorded && known.byTake.get(recorded.take);
      if (!own) return gapBetween(ages, known.ages);
      // The very same times, sent again a while later, still ask for the same thing.
      const gap = own.times === recorded.times ? 0 : gapBetween(ages, own.ages);
      return gap <= SLACK_IN_TAKE_MS ? gap : Number.POSITIVE_INFINITY;
    });
    const least = gaps.reduce((best, gap) => Math.min(best, gap), Number.POSITIVE_INFINITY);
    return Number.isFinite(least) ? gaps.indexOf(least) : undefined;
  }

  keyOfRecorded(call: Call, sentAt: number, take: TakeFile): string {
    const times = agedValues(call).map(({ value }) => asText(value));
    const ages = agesOf(times, sentAt);
    if (ages.length === 0) return call.key;
    const known = this.known.get(call.key) ?? [];
    const at =
      this.nearest(call.key, ages, { take, times: times.join() }) ??
      known.push({ ages, byTake: new Map() }) - 1;
    const { byTake } = known[at] as KnownAges;
    if (!byTake.has(take)) byTake.set(take, { ages, times: times.join() });
    const key = `${call.key} age ${at}`;
    this.known.set(call.key, known);
    this.exact.set(`${call.key} ${times}`, key);
    return key;
  }

  keyOfSent(call: Call, sentAt: number): string {
    const times = agedValues(call).map(({ value }) => asText(value));
    const ages = agesOf(times, sentAt);
    if (ages.length === 0) return call.key;
    return this.exact.get(`${call.key} ${times}`) ?? `${call.key} age ${this.nearest(call.key, ages)}`;
  }
}
