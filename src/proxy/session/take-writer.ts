import { join } from 'node:path';
import { displayPath } from '../../base/files/display-path.js';
import type { Take } from '../../traffic/recordings/format.js';
import { listingChanges, listingPins } from '../../traffic/recordings/listings.js';
import { takeIds } from '../../traffic/recordings/read.js';
import type { TakeDestination } from '../../traffic/recordings/write.js';
import { newTakeId } from '../../traffic/recordings/write.js';
import type { TakeReview } from '../../traffic/replay/review.js';
import { reviewAndAdd } from '../../traffic/replay/review.js';
import type { Journal } from '../journal/journal.js';
import { oneAtATime } from '../journal/owners.js';
import { saveSessionTake } from '../journal/takes.js';
import type { SessionPlan } from './plan.js';
import type { SessionTally } from './tally.js';

export interface SavedTake {
  take: Take;
  review: TakeReview;
  /** The recording that it was meant for. */
  askedFor: string;
  /** `--fresh` was asked for, but the old takes stay. The new one is in this folder, where no replay reads it. */
  setAsideIn: string | undefined;
}

interface WrittenSession {
  key: number;
  tally: SessionTally;
}

/** Turns one session's part of the journal into a take. */
export class TakeWriter {
  /** Where the take goes if this process dies. Under `--fresh` that is aside, or it would shadow the whole takes. */
  readonly destination: TakeDestination;
  private readonly added: TakeDestination;

  constructor(
    private readonly plan: SessionPlan,
    private readonly target: Omit<TakeDestination, 'id'>,
    private readonly journal: Journal,
  ) {
    const id = newTakeId();
    this.added = { ...target, id, replaces: undefined };
    const aside = join(journal.dataDir, 'set-aside', `${target.name}-${id}`);
    const mayShadow = plan.oldTakes !== undefined && takeIds(target.dir).length > 0;
    this.destination = mayShadow ? { ...this.added, dir: aside, isSetAside: true } : this.added;
  }

  private isRefused({ key, tally }: WrittenSession): boolean {
    const upstream = this.plan.oldTakes?.refusingUpstream(this.journal.calls.readWithoutArgs(key));
    if (upstream === undefined) return false;
    tally.findings.add(
      `"${upstream}" turned down every call, so --fresh kept the old takes. Check its URL, its credentials and that it is up.\n` +
        `If those answers are what you want, delete ${displayPath(this.target.dir)} and record again.`,
    );
    return true;
  }

  private replacing(): TakeDestination {
    const { oldTakes } = this.plan;
    const replaces = oldTakes?.untouched(oldTakes.replaced) ?? [];
    const outdates = oldTakes?.untouched(oldTakes.awaited);
    // Taking over the newest take's file makes the diff show what changed, rather than two whole files.
    return { ...this.added, id: replaces.at(-1) ?? this.added.id, replaces, outdates };
  }

  private write(session: WrittenSession, destination: TakeDestination): Take | undefined {
    const { key } = session;
    if (destination !== this.destination) this.journal.sessions.replan(key, destination);
    return saveSessionTake(destination, this.journal.calls.readWithoutArgs(key), new Date().toISOString());
  }

  /** Undefined when the API answered no call. */
  save(session: WrittenSession, mayReplace: boolean): SavedTake | undefined {
    const { target } = this;
    const isSetAside = this.destination.isSetAside && (this.isRefused(session) || !mayReplace);
    const take =
      target.replaces && !isSetAside
        ? oneAtATime(this.journal.dataDir, () => this.write(session, this.replacing()))
        : this.write(session, isSetAside ? this.destination : this.added);
    if (!take) return undefined;
    if (!isSetAside) target.replaces = undefined;
    if (take.recording !== target.name) this.noteOtherListing(take, session.tally);
    return {
      take,
      review: reviewAndAdd(this.plan.index, take),
      askedFor: target.name,
      setAsideIn: isSetAside ? this.destination.dir : undefined,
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
      [cause, ...changes, `Record again with: ${this.plan.recordCommand(name, '--fresh')}`].join('\n'),
    );
  }
}
