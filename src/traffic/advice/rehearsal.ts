import { entryOf } from '../../base/map-entry.js';
import type { Stepwise } from '../../base/stepwise.js';
import type { Call } from '../calls/call.js';
import { IdempotencyKeys } from '../calls/idempotency.js';
import { Resolver } from '../calls/resolver.js';
import type { WireRequest } from '../calls/wire.js';
import type { StoredCall } from '../recordings/format.js';
import { requestOf } from '../recordings/stored-call.js';
import { ReplayIndex } from '../replay/index.js';
import type { IndexedTake, RecordedCall } from '../replay/recorded.js';
import { SessionReplay } from '../replay/session-replay.js';
import { ReplayState } from '../replay/state.js';
import { isCompared } from '../replay/world/fit.js';
import type { Write } from '../replay/writes.js';
import { isAboutData } from '../replay/writes.js';
import type { ConfigSetting } from './settings.js';
import { toolConfigsWith } from './settings.js';

/** A request of a session that has been replayed, redacted. */
export interface SessionRequest {
  upstream: string;
  request: WireRequest;
  sentAt: number;
}

/** A call of a take or of a session, with what had gone before it. */
export interface MadeCall {
  /** Under the names that the takes share. */
  call: Call;
  /** With the ids and names that it was sent with. */
  asSent: Call;
  sentAt: number;
  /** Absent for a session's call. */
  recorded?: RecordedCall;
  /** Whether an earlier answer had the value. */
  wasShown(value: string): boolean;
}

/** A call that a session, or a take that is replayed from the others, gets no answer to. */
export interface UnansweredCall extends MadeCall {
  /** Its place in the take or session. */
  position: number;
  /** Absent for a take's call. */
  sent?: SessionRequest;
  /** The keys of all that its take or session asked for. */
  askedKeys: ReadonlySet<string>;
  /** Undefined if no such call is recorded. Otherwise the writes that set its state apart. */
  culprits: Write[] | undefined;
}

const RIVALS_COMPARED = 3;

export function madeCallOf(index: ReplayIndex, recorded: RecordedCall): MadeCall {
  const { take, position, subject } = recorded;
  const stored = take.unfolded.get(position)?.request ?? requestOf(take.file.calls[position] as StoredCall);
  let asSent: Call | undefined;
  return {
    call: take.resolve(recorded),
    get asSent() {
      asSent ??= (index.resolvers.get(subject.upstream) as Resolver).resolve(stored);
      return asSent;
    },
    sentAt: take.played.clock.sentAt(position),
    recorded,
    wasShown: (value) => take.played.showedBefore(value, position),
  };
}

/** The same takes, as they are read once the config has these settings. */
export function* indexWith(index: ReplayIndex, settings: readonly ConfigSetting[]): Stepwise<ReplayIndex> {
  const isolated = settings.flatMap((setting) => (setting.key === 'isolated' ? setting.upstream : []));
  const resolvers = [...index.resolvers].map(([name, { upstream, configs }]) => {
    const changed = { ...upstream, isolated: upstream.isolated || isolated.includes(name) };
    return [name, new Resolver(changed, toolConfigsWith(configs, settings))] as const;
  });
  const changed = new ReplayIndex(new Map(resolvers), index.names);
  yield* changed.addAllStepwise(index.takes.map(({ file }) => file));
  return changed;
}

function culpritsOf(call: Call, state: ReplayState, own?: IndexedTake): Write[] | undefined {
  const isRival = ({ take }: RecordedCall): boolean => take !== own && !(own && take.file.explored);
  const rivals = state.index.answers.get(call.key)?.all.filter(isRival) ?? [];
  if (rivals.length === 0) return undefined;
  return rivals.slice(-RIVALS_COMPARED).flatMap((rival) => {
    const divergence = state.divergenceFrom(rival.take);
    return [...divergence.missing(call, rival).writes, ...divergence.extra(call, rival).writes];
  });
}

/** The calls of a session that the index has no answer to. */
export function rehearseSession(index: ReplayIndex, requests: readonly SessionRequest[]): UnansweredCall[] {
  const replay = new SessionReplay(index);
  const idempotencyKeys = new IdempotencyKeys();
  const answers: Buffer[] = [];
  const askedKeys = new Set<string>();
  return requests.flatMap((sent, position): UnansweredCall[] => {
    const { upstream, request, sentAt } = sent;
    const resolved = index.resolvers.get(upstream)?.resolve(request);
    if (!resolved || !isAboutData(resolved)) return [];
    const asSent = idempotencyKeys.note(resolved);
    const call = replay.asRecorded(asSent, sentAt);
    askedKeys.add(call.key);
    const served = replay.serve(asSent, sentAt);
    if (served) answers.push(served.response.body);
    if (served) return [];
    const answered = answers.length;
    const wasShown = (value: string): boolean =>
      answers.some((body, at) => at < answered && body.includes(JSON.stringify(value).slice(1, -1)));
    return [
      { call, asSent, sentAt, wasShown, position, sent, askedKeys, culprits: culpritsOf(call, replay.state) },
    ];
  });
}

function isAnsweredNearly(own: RecordedCall, state: ReplayState): boolean {
  const near = own.subject.rules.similar.length > 0 ? state.index.similar.near(own.take.resolve(own)) : [];
  return near.some(({ subject: { key } }) => state.peek({ ...own.subject, key }).length > 0);
}

/** A call that gets an answer other than its own, when its take is replayed from the others. */
interface MisansweredCall {
  own: RecordedCall;
  served: RecordedCall;
}

const unanswered = new WeakMap<ReplayIndex, UnansweredCall[]>();
const misanswered = new WeakMap<ReplayIndex, MisansweredCall[]>();

/** A take goes on past a miss with its own writes, so that one miss does not hide the later ones. */
function* replayedWithout(
  index: ReplayIndex,
  take: IndexedTake,
  leftOut: readonly IndexedTake[],
): Generator<{ own: RecordedCall; served: RecordedCall | undefined; state: ReplayState }> {
  const state = new ReplayState(
    index,
    leftOut.reduce((bits, one) => bits | index.world.bitOf(one), 0n),
  );
  for (const own of take.calls) {
    const [served] = isCompared(own) ? state.peek(own.subject) : [own];
    yield { own, served, state };
    if (own.write) state.apply(own.write);
  }
}

/** `explore` repeats the takes' own writes, so its visits would hide what differs between the takes. */
function* findUnanswered(index: ReplayIndex): Generator<UnansweredCall> {
  const visits = index.takes.filter(({ file }) => file.explored);
  const takes = index.takes.filter(({ file }) => !file.explored);
  for (const take of takes.length > 1 ? takes : []) {
    const askedKeys = new Set(take.calls.map(({ subject }) => subject.key));
    for (const { own, served, state } of replayedWithout(index, take, [take, ...visits])) {
      if (served || isAnsweredNearly(own, state)) continue;
      const made = madeCallOf(index, own);
      const culprits = culpritsOf(made.call, state, take);
      yield Object.assign(made, { position: own.position, askedKeys, culprits });
    }
  }
}

function* findMisanswered(index: ReplayIndex): Generator<MisansweredCall> {
  const { world } = index;
  for (const take of world.hasConflicts ? index.takes : [])
    for (const { own, served } of replayedWithout(index, take, [take])) {
      const isOther = served?.agreed && own.agreed && served.agreed !== own.agreed;
      if (isOther && world.conflictsOf(take) & world.bitOf(served.take)) yield { own, served };
    }
}

/** The calls that get no answer when each take is replayed from the others. */
export const unansweredInTakes = (index: ReplayIndex): UnansweredCall[] =>
  entryOf(unanswered, index, () => [...findUnanswered(index)]);

export const misansweredInTakes = (index: ReplayIndex): MisansweredCall[] =>
  entryOf(misanswered, index, () => [...findMisanswered(index)]);
