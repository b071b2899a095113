import { ownField } from '../../base/json/paths.js';
import type { Project } from '../../project/config/project.js';
import { BackOff } from '../../proxy/live/back-off.js';
import type { Call } from '../../traffic/calls/call.js';

/** What the cases of one `explore` share: its limits, and what has gone wrong. */
export class Expedition {
  readonly backOff = new BackOff();
  /** Why some calls got no answer. */
  readonly faults = new Set<string>();
  /** The limits that held a call back. */
  readonly limitsMet = new Set<string>();
  credits = 0;
  /** The calls sent for the case at hand. */
  sent = 0;
  /** What guesses may have spent by the end of this case, so that later cases get their share. */
  private creditsForGuesses = 0;

  constructor(
    private readonly project: Project,
    readonly limits: { maxCalls: number; maxCredits: number },
    readonly stop: AbortSignal,
    private readonly onSent: () => void,
  ) {}

  beginCase(casesLeft: number): void {
    this.sent = 0;
    this.creditsForGuesses = this.credits + (this.limits.maxCredits - this.credits) / casesLeft;
  }

  get hasCallsLeft(): boolean {
    return this.sent < this.limits.maxCalls && !this.stop.aborted;
  }

  private priceOf(call: Call): number {
    return ownField(this.project.config.tools, call.configName)?.price ?? 0;
  }

  /** Whether there is room for all these calls, of which the last is the one that is wanted. */
  affords(calls: readonly Call[], isGuess: boolean): boolean {
    const { maxCalls, maxCredits } = this.limits;
    if (this.sent + calls.length > maxCalls) {
      if (!isGuess) this.limitsMet.add(`--max-calls ${maxCalls}`);
      return false;
    }
    const price = calls.reduce((total, call) => total + this.priceOf(call), 0);
    if (price === 0 || this.credits + price <= (isGuess ? this.creditsForGuesses : maxCredits)) return true;
    this.limitsMet.add(`--max-credits ${maxCredits}`);
    return false;
  }

  pay(call: Call): void {
    this.sent++;
    this.credits += this.priceOf(call);
    this.onSent();
  }
}
