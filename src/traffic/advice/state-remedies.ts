import { leavesOf } from '../../base/json/leaves.js';
import { asText, isObject } from '../../base/json/value.js';
import { plural } from '../../base/text/figures.js';
import type { Call } from '../calls/call.js';
import { decodeEscapes } from '../calls/pairs.js';
import type { ReplayIndex } from '../replay/index.js';
import type { RecordedCall } from '../replay/recorded.js';
import { answeredOf } from '../replay/recorded.js';
import { differInOneTake } from '../replay/world/differences.js';
import { isCompared } from '../replay/world/fit.js';
import { requestFields } from '../values/messages.js';
import { subjectOf } from '../values/subject.js';
import { idNameOf, isDistinctive, namesIdentity } from '../values/vocabulary.js';
import { entryFor, segmentsOf } from './bindings.js';
import { fieldsOfAnswer, mayChange, readEvidence } from './evidence.js';
import type { UnansweredCall } from './rehearsal.js';
import type { Remedy } from './settings.js';

const MAX_CULPRITS = 8;

function readOnlyRemedy(index: ReplayIndex, recorded: RecordedCall): Remedy[] {
  const isOpen = recorded.write && isCompared(recorded) && recorded.subject.rules.readOnly === undefined;
  const why = isOpen && readEvidence(recorded);
  if (!why || mayChange(index, recorded)) return [];
  const { entry } = entryFor(recorded.take.resolve(recorded));
  return [[{ setting: { ...entry, key: 'readOnly' }, evidence: `${why}, and no answer shows a change` }]];
}

/** What the takes show without a miss: a call that is taken for a write, and gave the same answer more than once. */
export function repeatedReadRemedies(index: ReplayIndex): Remedy[] {
  return [...index.answers.values()].flatMap(({ all: [first, second] }) => {
    if (!first?.write || !second) return [];
    return differInOneTake({ mine: answeredOf(first), theirs: answeredOf(second) })
      ? []
      : readOnlyRemedy(index, first);
  });
}

/** The single values that say which thing a call is about, by the argument that holds each once it is bound. */
function targetsOf(call: Call): Map<string, string> {
  const segments = segmentsOf(call);
  const inPath = entryFor(call).parameters.flatMap((name, at) =>
    name ? [[name, decodeEscapes(segments[at] as string)] as const] : [],
  );
  const inArgs = Object.entries(call.args).flatMap(([name, value]) =>
    namesIdentity(name) && !isObject(value) && !Array.isArray(value) ? [[name, asText(value)] as const] : [],
  );
  return new Map([...inPath, ...inArgs]);
}

function scopeRemedy(index: ReplayIndex, write: RecordedCall, call: Call): Remedy[] {
  const written = write.take.resolve(write);
  const asked = targetsOf(call);
  const rival = index.answers.get(call.key)?.all.at(-1) as RecordedCall;
  const mentions = (recorded: RecordedCall, value: string, name: string): boolean => {
    const sent = leavesOf(recorded.take.resolve(recorded).args).map((leaf) => ({
      name: String(leaf.path.findLast((step) => typeof step === 'string')),
      value: asText(leaf.value),
    }));
    // A small number under a name such as `amount` or `user_id` is no mention of this thing.
    const mayName = (field: string): boolean =>
      isDistinctive(value) ||
      field === name ||
      !/amount|count|total|price|quantity|qty|user|customer|^id$/i.test(field);
    return [...sent, ...fieldsOfAnswer(recorded)].some(
      (field) => field.value === value && mayName(field.name),
    );
  };
  for (const [name, value] of written.rules.scope.length === 0 ? targetsOf(written) : []) {
    const other = asked.get(name);
    if (other === undefined || other === value) continue;
    // A bare `id` may be an order's in one call and a user's in the other.
    const nounOf = (one: Call): string => subjectOf(one).target?.noun ?? subjectOf(one).noun;
    if (!idNameOf(name)?.noun && nounOf(written) !== nounOf(call)) continue;
    if (mentions(write, other, name) || mentions(rival, value, name)) continue;
    const [own, theirs] = [entryFor(written).entry, entryFor(call).entry];
    const evidence = `it is about ${name} ${value}, and neither it nor its answer mentions ${other}`;
    const binding: Remedy =
      theirs.http && theirs.tool !== own.tool
        ? [{ setting: { ...theirs, key: 'http' }, evidence: `the scope needs its ${name}` }]
        : [];
    return [[{ setting: { ...own, key: 'scope', name }, evidence }, ...binding]];
  }
  return [];
}

/** `api.shop.example` and `files.shop.example` are one vendor's. Servers on one machine are told apart by their port. */
function vendorOf(index: ReplayIndex, upstream: string): string {
  const { origin = '' } = index.resolvers.get(upstream)?.upstream ?? {};
  if (!origin) return upstream;
  const { hostname, host } = new URL(origin);
  return /^[\d.]+$|^\[|^[^.]+$/.test(hostname) ? host : hostname.split('.').slice(-2).join('.');
}

/** Whether an answer on one side has a value that only the other side's calls could have told it. */
function sharesValues(index: ReplayIndex, upstream: string): boolean {
  return index.takes.some(({ calls }) => {
    const written = new Map<string, boolean>();
    const told = new Set<string>();
    return calls.filter(isCompared).some((recorded) => {
      const isOwn = recorded.subject.upstream === upstream;
      const sent = requestFields(recorded.take.requestAt(recorded.position)).map(({ value }) => value);
      const answered = fieldsOfAnswer(recorded).map(({ value }) => value);
      for (const value of sent) told.add(`${isOwn} ${value}`);
      const isShared = answered.some(
        (value) => written.get(value) === !isOwn && !told.has(`${isOwn} ${value}`),
      );
      for (const value of recorded.write ? [...sent, ...answered].filter(isDistinctive) : [])
        if (!written.has(value)) written.set(value, isOwn);
      return isShared;
    });
  });
}

function isolatedRemedy(index: ReplayIndex, upstream: string): Remedy[] {
  const others = [...index.resolvers.values()]
    .map((resolver) => resolver.upstream)
    .filter(({ name, kind }) => name !== upstream && kind !== 'model');
  const vendor = vendorOf(index, upstream);
  if (others.some(({ name }) => vendorOf(index, name) === vendor) || sharesValues(index, upstream)) return [];
  const evidence = `another vendor than the ${plural(others.length, 'other upstream')}, and no answer shows a write of the other side`;
  return [[{ setting: { key: 'isolated', upstream }, evidence }]];
}

/** For a call that is recorded, but after other writes: what would let it pass by each of them. */
export function stateRemedies(index: ReplayIndex, { call, culprits = [] }: UnansweredCall): Remedy[] {
  const keys = [...new Set(culprits.map(({ key }) => key))].slice(0, MAX_CULPRITS);
  const writes = keys.flatMap((key) => index.answers.get(key)?.all.findLast(({ write }) => write) ?? []);
  const own = index.answers.get(call.key)?.all.at(-1);
  return [
    ...(own ? readOnlyRemedy(index, own) : []),
    ...writes.flatMap((write) => {
      const asRead = readOnlyRemedy(index, write);
      const { upstream } = write.subject;
      if (asRead.length > 0) return asRead;
      if (upstream === call.upstream) return scopeRemedy(index, write, call);
      return [...isolatedRemedy(index, upstream), ...isolatedRemedy(index, call.upstream)].slice(0, 1);
    }),
  ];
}
