import type { TakeFile } from '../../recordings/format.js';
import { momentAt } from '../../recordings/stored-call.js';
import { DAY_MS } from '../../values/times.js';

/** A `setup` builds its objects a little before the take begins. */
const BEFORE_MS = 10 * 60_000;
/** An API's clock may run a little ahead. */
const AFTER_MS = 2 * 60_000;

function dateHeaderAt(take: TakeFile, position: number): number | undefined {
  const headers = momentAt(take, position)?.headers;
  return Date.parse(String(headers?.Date ?? headers?.date)) || undefined;
}

/** When a take was made, by the recorder's clock and by the API's. */
export class TakeClock {
  private readonly spans: [from: number, to: number][];

  constructor(private readonly take: TakeFile) {
    const last = take.calls.length - 1;
    const end = Date.parse(take.recordedAt);
    const [first, latest] = [dateHeaderAt(take, 0), dateHeaderAt(take, last)];
    this.spans = [[Math.min(this.sentAt(0), end), Math.max(this.sentAt(last), end)]];
    if (first ?? latest) this.spans.push([(first ?? latest) as number, (latest ?? first) as number]);
  }

  /** When the agent sent the call. An older take knows only when the API answered it, or when the take ended. */
  sentAt(position: number): number {
    const { take } = this;
    return momentAt(take, position)?.time ?? dateHeaderAt(take, position) ?? Date.parse(take.recordedAt);
  }

  /** When the API answered the call, by its own clock where it said. */
  answeredAt(position: number): number {
    return dateHeaderAt(this.take, position) ?? this.sentAt(position);
  }

  isNear(moment: number): boolean {
    return this.spans.some(([from, to]) => moment >= from - BEFORE_MS && moment <= to + AFTER_MS);
  }

  isOnDay(day: number): boolean {
    return this.spans.some(
      ([from, to]) => day >= Math.floor((from - BEFORE_MS) / DAY_MS) && day <= to / DAY_MS,
    );
  }
}
