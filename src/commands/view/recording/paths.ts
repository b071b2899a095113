import { canonicalJson } from '../../../base/json/canonical.js';
import { preview } from '../../../base/json/differences.js';
import { firstNames } from '../../../base/json/large.js';
import { truncatedList } from '../../../base/text/figures.js';
import type { TrajectoryEntry } from '../../../project/trajectory/entry.js';
import type { StoredCall } from '../../../traffic/recordings/format.js';
import type { ReplayIndex } from '../../../traffic/replay/index.js';
import type { RecordedCall } from '../../../traffic/replay/recorded.js';

/** How a take's tool calls compare with those of the older take that they follow longest. */
export interface Parting {
  text: string;
  /** Its first call that the other take did not make at that point. */
  seq?: number;
}

/** One tool call on a path, with the oldest take that came this way. */
interface Fork {
  first?: { take: string; call: string };
  next: Map<string, Fork>;
  /** The oldest take that ended here. */
  ending?: string;
}

function storedCallOf({ take, position }: RecordedCall): StoredCall {
  return take.file.calls[position] as StoredCall;
}

function describeCall({ tool, args }: Pick<TrajectoryEntry, 'tool' | 'args'>): string {
  return firstNames(args, 1).length > 0 ? `${tool} ${preview(args, 60)}` : tool;
}

function partingAt({ next, ending }: Fork, seq: number | undefined): Parting | undefined {
  if (seq === undefined && ending) return { text: `The same tool calls as take ${ending}` };
  const [other] = next.values();
  if (other?.first) {
    const where = `take ${other.first.take}, which calls ${other.first.call}`;
    return { seq, text: seq === undefined ? `Ends before ${where}` : `Differs from ${where}` };
  }
  return ending ? { seq, text: `Goes on where take ${ending} ends` } : undefined;
}

/** The paths of a recording's takes. Requests are compared as replay matches them, so a minted id parts none. */
export class TakePaths {
  private readonly start: Fork = { next: new Map() };

  constructor(private readonly index: ReplayIndex) {}

  /** Takes come oldest first. */
  add(id: string, entries: readonly TrajectoryEntry[]): Parting | undefined {
    const recorded = this.index.takes.find(({ file }) => file.id === id && !file.explored)?.calls ?? [];
    const keys = new Map(recorded.map(({ position, subject }) => [position + 1, subject.key]));
    const hosts = new Set(entries.map(({ parent }) => parent));
    // A call that a model asked for counts only where no request stands for it.
    const path = entries.filter(({ kind, seq, via }) => kind === 'tool' && !(via && hosts.has(seq)));
    let fork = this.start;
    let parting: Parting | undefined;
    for (const entry of path) {
      const key = keys.get(entry.source?.call ?? 0) ?? canonicalJson([entry.tool, entry.args]);
      const known = fork.next.get(key);
      if (!known) parting ??= partingAt(fork, entry.seq);
      const next = known ?? { first: { take: id, call: describeCall(entry) }, next: new Map() };
      fork.next.set(key, next);
      fork = next;
    }
    if (path.length === 0) return undefined;
    parting ??= partingAt(fork, undefined);
    fork.ending ??= id;
    return parting;
  }
}

/** The explored answers that no take has in the same state, each with the writes that it was first asked after. */
export function addedByExplore({ takes, answers }: ReplayIndex): Map<StoredCall, string> {
  const added = new Map<StoredCall, string>();
  for (const visit of takes.filter(({ file }) => file.explored)) {
    const writes: string[] = [];
    for (const call of visit.calls) {
      const runs = answers.get(call.subject.key)?.runs.get(call.state.sum) ?? [];
      const isServed = runs.some(([first]) => first?.take === visit);
      const isNew = isServed && runs.every(([first]) => first?.take.file.explored);
      const after = call.state.count > 0 ? `, after ${truncatedList(writes, 3)}` : '';
      if (isNew && !added.has(storedCallOf(call))) added.set(storedCallOf(call), `Added by explore${after}`);
      if (call.write) writes.push(describeCall(visit.resolve(call)));
    }
  }
  return added;
}
