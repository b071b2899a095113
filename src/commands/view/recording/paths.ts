import { preview } from '../../../base/json/differences.js';
import { truncatedList } from '../../../base/text/figures.js';
import type { StoredCall } from '../../../traffic/recordings/format.js';
import type { ReplayIndex } from '../../../traffic/replay/index.js';
import type { IndexedTake, RecordedCall } from '../../../traffic/replay/recorded.js';

/** How a take's tool calls compare with those of the older take that they follow longest. */
export interface Parting {
  text: string;
  /** Its first call that the other take did not make at that point. */
  at?: StoredCall;
}

/** One tool call on a path, with the oldest take that came this way. */
interface Fork {
  call?: RecordedCall;
  next: Map<string, Fork>;
  /** The oldest take that ended here. */
  ending?: IndexedTake;
}

const storedCallOf = ({ take, position }: RecordedCall): StoredCall =>
  take.file.calls[position] as StoredCall;

function describeRecorded(call: RecordedCall): string {
  const { args } = call.take.resolve(call);
  return `${call.subject.tool}${Object.keys(args).length > 0 ? ` ${preview(args, 60)}` : ''}`;
}

function partingAt(fork: Fork, call: RecordedCall | undefined): Parting | undefined {
  const at = call && storedCallOf(call);
  if (!call && fork.ending) return { text: `The same path as take ${fork.ending.file.id}` };
  const [other] = fork.next.values();
  if (other?.call) {
    const where = `take ${other.call.take.file.id}, which calls ${describeRecorded(other.call)}`;
    return { at, text: call ? `Differs from ${where}` : `Ends before ${where}` };
  }
  return fork.ending && { at, text: `Goes on where take ${fork.ending.file.id} ends` };
}

/** By a take's id. Calls are compared as replay matches them, so an id that the API made up parts no paths. */
export function partingsIn({ takes }: ReplayIndex): Map<string, Parting | undefined> {
  const start: Fork = { next: new Map() };
  const partings = new Map<string, Parting | undefined>();
  for (const take of takes.filter(({ file }) => !file.explored)) {
    let fork = start;
    let parting: Parting | undefined;
    for (const call of take.calls.filter(({ subject }) => subject.kind === 'tool')) {
      const known = fork.next.get(call.subject.key);
      if (!known) parting ??= partingAt(fork, call);
      const next = known ?? { call, next: new Map() };
      fork.next.set(call.subject.key, next);
      fork = next;
    }
    partings.set(take.file.id, parting ?? partingAt(fork, undefined));
    fork.ending ??= take;
  }
  return partings;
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
      if (call.write) writes.push(describeRecorded(call));
    }
  }
  return added;
}
