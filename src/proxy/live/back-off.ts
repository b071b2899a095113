import { messageOf } from '../../base/errors.js';
import type { Upstream } from '../../traffic/calls/call.js';
import type { WireResponse } from '../../traffic/calls/wire.js';
import { isRateLimit } from '../../traffic/values/rate-limits.js';
import { MissingCredential } from './credentials.js';

/** After this many calls in a row without an answer, an upstream is taken to be down. */
const MAX_FAILURES = 3;

export interface NoLiveAnswer {
  reason: string;
  /** The API answered with a refusal, which may have cost credits. */
  wasAnswered: boolean;
  /** No further call will go to this upstream. */
  isFinal: boolean;
}

/** Leaves alone an API that is down or asks for a pause. */
export class BackOff {
  private readonly failures = new Map<string, { count: number; reason: string }>();

  hasGivenUp({ name, origin }: Upstream): boolean {
    return (this.failures.get(`${name} ${origin}`)?.count ?? 0) >= MAX_FAILURES;
  }

  /** Only a missing credential is thrown: it says nothing about the API. */
  async attempt(
    { name, origin }: Upstream,
    send: () => Promise<WireResponse>,
  ): Promise<WireResponse | NoLiveAnswer> {
    const place = `${name} ${origin}`;
    const earlier = this.failures.get(place) ?? { count: 0, reason: '' };
    const failed = (count: number, reason: string, wasAnswered = false): NoLiveAnswer => {
      this.failures.set(place, { count, reason });
      return { reason, wasAnswered, isFinal: count >= MAX_FAILURES };
    };
    if (earlier.count >= MAX_FAILURES) return failed(earlier.count, earlier.reason);
    try {
      const answer = await send();
      this.failures.delete(place);
      if (!isRateLimit(answer)) return answer;
      const refusal = answer.status === 429 ? 429 : `${answer.status} with a rate limit`;
      return failed(MAX_FAILURES, `${name} answered ${refusal}, so no more calls went to it`, true);
    } catch (error) {
      if (error instanceof MissingCredential) throw error;
      return failed(earlier.count + 1, `${name} gave no answer: ${messageOf(error)}`);
    }
  }
}
