import type { Take } from '../../traffic/recordings/format.js';
import { listingChanges, listingPins } from '../../traffic/recordings/listings.js';
import type { TakeDestination } from '../../traffic/recordings/write.js';
import { newTakeId } from '../../traffic/recordings/write.js';
import type { TakeReview } from '../../traffic/replay/review.js';
import { reviewAndAdd } from '../../traffic/replay/review.js';
import type { Redactor } from '../../traffic/secrets/redactor.js';
import type { Journal } from '../journal/journal.js';
import { saveSessionTake } from '../journal/takes.js';
import type { SessionPlan } from './plan.js';
import type { SessionTally } from './tally.js';

export interface SavedTake {
  take: Take;
  review: TakeReview;
  /** The recording that it was meant for. */
  askedFor: string;
  /** `--fresh` was asked for, but the old takes stay. */
  keptOld: boolean;
}

interface WrittenSession {
  key: number;
  redactor: Redactor;
  tally: SessionTally;
}

/** Turns one session's part of the journal into a take. */
export class TakeWriter {
  /** An interrupted take never replaces anything: `replaces` is added only when the session ends well. */
  readonly destination: TakeDestination;

  constructor(
    private readonly plan: SessionPlan,
    private readonly target: Omit<TakeDestination, 'id'>,
    private readonly journal: Journal,
  ) {
    this.destination = { ...target, id: newTakeId(), replaces: undefined };
  }

  /** Undefined when the API answered no call. */
  save({ key, redactor, tally }: WrittenSession, mayReplace: boolean): SavedTake | undefined {
    const { target, journal } = this;
    const old = target.replaces ?? [];
    const replaces = old.length > 0 && mayReplace;
    // Taking over the newest take's file makes the diff show what changed, rather than two whole files.
    const destination = replaces
      ? { ...this.destination, id: old.at(-1) as string, replaces: old }
      : this.destination;
    if (replaces) journal.sessions.replan(key, destination);
    const take = saveSessionTake(
      { ...destination, variables: this.credentialVariables(redactor) },
      journal.calls.readWithoutArgs(key),
      new Date().toISOString(),
    );
    if (!take) return undefined;
    if (replaces) target.replaces = undefined;
    if (take.recording !== target.name) this.noteOtherListing(take, tally);
    return {
      take,
      review: reviewAndAdd(this.plan.index, take),
      askedFor: target.name,
      keptOld: old.length > 0 && !mayReplace,
    };
  }

  private noteOtherListing(take: Take, tally: SessionTally): void {
    const { index, pins } = this.plan;
    const { name } = this.target;
    const earlier = index.takes.flatMap(({ file }) => (file.recording === name ? [file] : []));
    const changes = listingChanges(listingPins(earlier, pins), take);
    if (changes.length === 0) return;
    const cause = `tools/list has changed since "${name}" was recorded, so Toolreel did not add the take to it:`;
    tally.findings.add(
      [cause, ...changes, `Record again with "toolreel record ${name} --fresh".`].join('\n'),
    );
  }

  /** It tells `drift` which declared variable goes where. */
  private credentialVariables({ vault }: Redactor): Take['variables'] {
    const found: NonNullable<Take['variables']> = {};
    for (const name of this.plan.project.config.redact.env) {
      const value = process.env[name];
      for (const [upstream, placeholder] of value ? vault.suppliedAs(value) : [])
        found[upstream] = { ...found[upstream], [placeholder]: name };
    }
    return Object.keys(found).length > 0 ? found : undefined;
  }
}
