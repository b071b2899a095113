import { asText } from '../../../base/json/value.js';
import { valuesAt } from '../../calls/arg-rules.js';
import type { Call, LoosenedValue } from '../../calls/call.js';
import { DAY_MS, dayIn, momentIn } from '../../values/times.js';

/** An agent reads its clock, thinks for a while, and then sends the call. */
const LEAST_SLACK_MS = 10_000;
/** It may also round a long span to the minute. */
const SLACK_SHARE = 0.02;
const MOST_SLACK_MS = 5 * 60_000;
/** The times of one call come from one reading of the clock, so the spans between them hardly vary. */
const SPAN_SLACK_MS = 1500;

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
  const slack = Math.min(MOST_SLACK_MS, LEAST_SLACK_MS + SLACK_SHARE * Math.max(...ages.map(Math.abs)));
  const [least, most] = [Math.min(...gaps), Math.max(...gaps)];
  const widest = Math.max(-least, most);
  return widest <= slack && most - least <= SPAN_SLACK_MS + slack / 20 ? widest : Number.POSITIVE_INFINITY;
}

/**
 * Gives calls whose times have the same age one key. "The last hour" at 10:00 and at 15:30 is one call, and "the last
 * five minutes" is another. The plain key has a mark in each time's place; this adds which of the recorded ages it is.
 */
export class Ages {
  private readonly known = new Map<string, number[][]>();
  /** A call with the very times that were recorded asks for the same thing, whenever it is sent. */
  private readonly exact = new Map<string, string>();

  private nearest(key: string, ages: number[]): number | undefined {
    const gaps = (this.known.get(key) ?? []).map((others) => gapBetween(ages, others));
    const least = gaps.reduce((best, gap) => Math.min(best, gap), Number.POSITIVE_INFINITY);
    return Number.isFinite(least) ? gaps.indexOf(least) : undefined;
  }

  keyOfRecorded(call: Call, sentAt: number): string {
    const times = agedValues(call).map(({ value }) => asText(value));
    const ages = agesOf(times, sentAt);
    if (ages.length === 0) return call.key;
    const known = this.known.get(call.key) ?? [];
    const key = `${call.key} age ${this.nearest(call.key, ages) ?? known.push(ages) - 1}`;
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
