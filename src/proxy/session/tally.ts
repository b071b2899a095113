import { EXIT_COULD_NOT_RUN, EXIT_FINDING } from '../../base/errors.js';
import type { Miss, Outcome } from '../../project/trajectory/entry.js';
import type { Effect } from '../../traffic/calls/effect.js';
import type { LoggedCall } from '../journal/logged-call.js';

export interface MissGroup {
  tool: string;
  reason: Miss['reason'];
  effect: Effect;
  count: number;
  /** The first of them. */
  request: string;
  fix: string | undefined;
}

const MAX_GROUPS = 200;

/** What happened in one session, or in several. Its size does not grow with the number of calls. */
export class SessionTally {
  calls = 0;
  readonly outcomes: Record<Outcome, number> = {
    live: 0,
    replayed: 0,
    unrecorded: 0,
    overridden: 0,
    blocked: 0,
    failed: 0,
    dropped: 0,
  };
  /** Writes that were served from a recording; recording the same path again would run them for real. */
  readonly writes = new Set<string>();
  readonly misses = new Map<string, MissGroup>();
  /** The tools of the calls that were denied, or named under `never`. */
  readonly violations = new Set<string>();
  /** Why replies of a model were withheld unread. Unlike a finding, that leaves a trial undecided. */
  readonly unreadReplies = new Set<string>();
  /** Reasons, other than misses and violations, to exit 1. */
  readonly findings = new Set<string>();
  /** Why Toolreel itself could not do its job. */
  fault: string | undefined;

  count({ outcome, tool, effect, miss, source, request, withheld }: LoggedCall): void {
    this.calls++;
    this.outcomes[withheld ? 'blocked' : outcome]++;
    if (source && effect === 'write') this.addWrite(tool);
    if (!miss) return;
    const { reason, fix } = miss;
    this.addMiss({ tool, effect, reason, count: 1, request: `${request.method} ${request.target}`, fix });
  }

  private addMiss(miss: MissGroup): void {
    const key = `${miss.reason} ${miss.tool}`;
    const group = this.misses.get(key);
    if (group) {
      group.count += miss.count;
      group.fix ??= miss.fix;
    } else if (this.misses.size < MAX_GROUPS) this.misses.set(key, { ...miss });
  }

  private addWrite(tool: string): void {
    if (this.writes.size < MAX_GROUPS) this.writes.add(tool);
  }

  addViolation(tool: string): void {
    if (this.violations.size < MAX_GROUPS) this.violations.add(tool);
  }

  add(other: SessionTally): void {
    this.calls += other.calls;
    for (const [outcome, count] of Object.entries(other.outcomes)) this.outcomes[outcome as Outcome] += count;
    for (const miss of other.misses.values()) this.addMiss(miss);
    for (const tool of other.writes) this.addWrite(tool);
    for (const tool of other.violations) this.addViolation(tool);
    for (const why of other.unreadReplies) this.unreadReplies.add(why);
    for (const finding of other.findings) this.findings.add(finding);
    this.fault ??= other.fault;
  }

  /** Whether the agent sent nothing, telemetry aside. */
  get isIdle(): boolean {
    // A call that could not be logged is not counted.
    return !this.fault && this.calls === this.outcomes.dropped;
  }

  /** Whether the agent did something that fails a test. */
  get isRed(): boolean {
    return (
      this.outcomes.unrecorded > 0 || this.violations.size + this.unreadReplies.size + this.findings.size > 0
    );
  }

  get exitCode(): number {
    if (this.fault) return EXIT_COULD_NOT_RUN;
    return this.isRed ? EXIT_FINDING : 0;
  }

  get counts(): Record<Outcome | 'calls', number> {
    return { calls: this.calls, ...this.outcomes };
  }
}
