import type { Call } from '../calls/call.js';
import type { ServedAnswer } from '../replay/session-replay.js';
import { SessionReplay } from '../replay/session-replay.js';
import { isAboutData } from '../replay/writes.js';
import type { SessionRequest } from './rehearsal.js';
import { settingsText } from './settings.js';
import { tuneConfig } from './tuning.js';

/* A miss must stay cheap. Past these limits it names no setting, and `toolreel tune` is left to find one. */
const MAX_REQUESTS_KEPT = 200;
const MAX_REQUEST_BYTES = 256 * 1024;
const MAX_MISSES_ADVISED = 5;
/** Each trial reads the whole recording again, and is then shared by all sessions. */
const MAX_CALLS_READ_AGAIN = 8000;
const MAX_TRIALS = 24;
const LEAST_TRIALS = 4;

/** A session's replay whose misses name the settings that are checked to cure them. */
export class AdvisedReplay extends SessionReplay {
  private requests: SessionRequest[] | undefined = [];
  private misses = 0;

  override serve(sent: Call, now = Date.now()): ServedAnswer | undefined {
    const { upstream, request } = sent;
    if (
      this.requests?.push({ upstream, request, sentAt: now }) === MAX_REQUESTS_KEPT ||
      request.body.length > MAX_REQUEST_BYTES
    )
      this.requests = undefined;
    return super.serve(sent, now);
  }

  /**
   * The settings that cure the call which `serve` has just missed, if any do. Other calls are answered while they are
   * checked. There is no promise where the miss is not looked into.
   */
  fixFor(sent: Call): Promise<string | undefined> | undefined {
    const { index, requests } = this;
    if (requests?.at(-1)?.request !== sent.request || !isAboutData(sent)) return undefined;
    if (++this.misses === MAX_MISSES_ADVISED) this.requests = undefined;
    const size = index.takes.reduce((calls, take) => calls + take.calls.length, 0);
    const mostTrials = Math.min(MAX_TRIALS, Math.floor(MAX_CALLS_READ_AGAIN / size));
    return mostTrials < LEAST_TRIALS ? undefined : this.fixForLast([...requests], mostTrials);
  }

  private async fixForLast(
    requests: readonly SessionRequest[],
    mostTrials: number,
  ): Promise<string | undefined> {
    const { accepted, left } = await tuneConfig([{ index: this.index, sessions: [requests] }], {
      isForSessions: true,
      mostTrials,
    });
    const isCured = accepted.length > 0 && left.every(({ position }) => position < requests.length - 1);
    return isCured ? settingsText(accepted.map(({ setting }) => setting)) : undefined;
  }
}
