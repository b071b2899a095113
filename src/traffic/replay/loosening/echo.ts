import type { Call } from '../../calls/call.js';
import type { WireRequest, WireResponse } from '../../calls/wire.js';
import { Renaming } from '../../values/renaming.js';
import { UNCLEAR } from '../../values/serial-ids.js';
import type { CallSubject } from '../../values/subject.js';
import { isDistinctive } from '../../values/vocabulary.js';
import type { RecordedCall } from '../recorded.js';
import { answeredOf } from '../recorded.js';
import { echoPairs, madeUpIn, wordingPairs } from './made-up.js';

/** What one session made up, in the place of what the recording's agent did. */
export class Echo {
  private readonly outward = new Renaming();
  private readonly inward = new Renaming();
  /** The session's calls are counted here, as they come from several takes. */
  private position = 0;
  /** Some name that the session invented differs from the recorded one. */
  private hasOwnNames = false;

  /**
   * The forms in which to look up a request, best first. A text that the session made up may be sent again by chance,
   * so the request as it is comes second. A name may not: the recorded one would stand for a thing that is not there.
   */
  asRecorded(call: Call): WireRequest[] {
    const renamed = this.inward.request(call.request, { position: this.position + 1, subject: NO_SUBJECT });
    if (renamed === call.request) return [renamed];
    return this.hasOwnNames ? [renamed] : [renamed, call.request];
  }

  /** Notes what the session sent where the call that answers it had something else. */
  note(recorded: RecordedCall, call: Call): void {
    const since = ++this.position;
    const { played } = recorded.take;
    if (call.rules.similar.length > 0) {
      for (const pair of wordingPairs(recorded.take.resolve(recorded), call))
        if (pair.from !== pair.to) this.outward.add({ ...pair, since, until: since });
    }
    const sent = madeUpIn(call, played.hasEchoedIds(recorded.position) ? call.request.headers : []);
    const mayDiffer = sent.length > 0 || (call.effect === 'write' && call.rules.ignore.length > 0);
    const answered = mayDiffer ? answeredOf(recorded) : undefined;
    for (const pair of answered
      ? echoPairs(answered, played.madeUpAt(recorded.position, answered.call), sent)
      : []) {
      const { from, to, name, noun } = pair;
      this.outward.add({ ...pair, since, until: pair.until === undefined ? undefined : since });
      if (pair.until !== undefined || pair.standsIn) continue;
      const isAnywhere = (): boolean =>
        isDistinctive(to) && pair.isAnywhere() && !played.showedBefore(to, recorded.position);
      if (to !== '') this.inward.add({ from: to, to: from, name, noun, isLoose: true, isAnywhere });
      if (!noun || from === to) continue;
      this.hasOwnNames = true;
      this.inward.add({
        from,
        to: UNCLEAR + from,
        name,
        noun,
        isFallback: true,
        isAnywhere: pair.isAnywhere,
      });
    }
  }

  /** The answer to the call that was noted last. Undefined where it is not clear whose value stands in it. */
  asSent(response: WireResponse): WireResponse | undefined {
    return this.outward.response(response, { position: this.position, subject: NO_SUBJECT });
  }
}

/** Only small ids need a call's subject, and those are renamed when the takes are loaded. */
const NO_SUBJECT: CallSubject = { noun: '' };
