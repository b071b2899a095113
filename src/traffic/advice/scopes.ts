import { leavesOf } from '../../base/json/leaves.js';
import { asText, isObject } from '../../base/json/value.js';
import type { Call } from '../calls/call.js';
import { decodeEscapes } from '../calls/pairs.js';
import type { ReplayIndex } from '../replay/index.js';
import type { RecordedCall } from '../replay/recorded.js';
import { isCompared } from '../replay/world/fit.js';
import type { MessageField } from '../values/fields.js';
import { isSerial } from '../values/serial-ids.js';
import { ownerOf, subjectOf } from '../values/subject.js';
import { momentIn } from '../values/times.js';
import { idNameOf, isDistinctive, isRelation, namesIdentity, nounIn } from '../values/vocabulary.js';
import { entryFor, segmentsOf } from './bindings.js';
import { fieldsOfAnswer } from './evidence.js';
import { namesAlias, namesRanking } from './habits.js';
import type { Remedy } from './settings.js';

interface NamedValue {
  name: string;
  value: string;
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

const argsOf = (recorded: RecordedCall): NamedValue[] =>
  leavesOf(recorded.take.resolve(recorded).args).map(({ path, value }) => ({
    name: String(path.findLast((step) => typeof step === 'string')),
    value: asText(value),
  }));

/** A small number under a name such as `amount` or `user_id` is no mention of the thing that `scope` names. */
function mentions(fields: readonly NamedValue[], value: string, scope: string): boolean {
  const mayName = (name: string): boolean =>
    isDistinctive(value) ||
    name === scope ||
    !/amount|count$|total|price|quantity|qty|user|customer|^id$/i.test(name.replace(/account/i, ''));
  return fields.some((field) => field.value === value && mayName(field.name));
}

/** `comments: 7` is a count, and `blocks: [7]` is not. */
const isCount = ({ name, value, path }: MessageField): boolean =>
  isSerial(value) && name.endsWith('s') && typeof path.at(-1) === 'string';

const valuesOf = (recorded: RecordedCall): NamedValue[] => [
  ...argsOf(recorded),
  ...fieldsOfAnswer(recorded).filter((field) => !isCount(field)),
];

export function scopeRemedy(index: ReplayIndex, write: RecordedCall, call: Call): Remedy[] {
  const written = write.take.resolve(write);
  const asked = targetsOf(call);
  const rival = index.answers.get(call.key)?.all.at(-1) as RecordedCall;
  for (const [name, value] of written.rules.scope.length === 0 ? targetsOf(written) : []) {
    const other = asked.get(name);
    if (other === undefined || other === value) continue;
    // A bare `id` may be an order's in one call and a user's in the other.
    const nounOf = (one: Call): string => subjectOf(one).target?.noun ?? subjectOf(one).noun;
    if (!idNameOf(name)?.noun && nounOf(written) !== nounOf(call)) continue;
    if (mentions(valuesOf(write), other, name) || mentions(valuesOf(rival), value, name)) continue;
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

/** The fields of the things that an answer has inside it, such as an order's customer, by whose they are. */
function embeddedIn(recorded: RecordedCall): Map<string, string> {
  return new Map(
    fieldsOfAnswer(recorded).flatMap((field) => {
      const owner = nounIn(String(field.path.at(-2) ?? '')) && ownerOf(field);
      const isKept = owner && typeof field.path.at(-2) === 'string' && momentIn(field.value) === undefined;
      return isKept ? [[`${field.path.slice(-2)} ${owner}`, field.value] as const] : [];
    }),
  );
}

/** A call that has the scope's argument, with what may tie it to a call about another thing. */
interface ScopedCall {
  recorded: RecordedCall;
  target: string;
  args: NamedValue[];
  /** The fields of its answer that may point at another thing of the kind. */
  links: NamedValue[];
  embedded: Map<string, string>;
}

function scopedCall(recorded: RecordedCall, scope: string): ScopedCall[] {
  const target = recorded.subject.scopes.get(scope);
  if (target === undefined || !isCompared(recorded)) return [];
  const mayLink = ({ name, value }: NamedValue): boolean =>
    !isSerial(value) ||
    isRelation(nounIn(name)) ||
    (idNameOf(name) ?? { noun: nounIn(name) }).noun === nounIn(scope);
  const links = fieldsOfAnswer(recorded).filter((field) => mayLink(field) && !isCount(field));
  return [{ recorded, target, args: argsOf(recorded), links, embedded: embeddedIn(recorded) }];
}

function mayReach(write: ScopedCall, other: ScopedCall, scope: string): boolean {
  const [own, theirs] = [write.target, other.target];
  if (own === theirs) return false;
  // `/users/me` and `/users/ann` may both be user 42, and a folder holds its files.
  const isAlias = [own, theirs].some(namesAlias) || /^\d+$/.test(own) !== /^\d+$/.test(theirs);
  const isAbove = (outer: string, inner: string): boolean => inner.startsWith(outer.replace(/\/?$/, '/'));
  if (isAlias || isAbove(own, theirs) || isAbove(theirs, own)) return true;
  if (
    mentions([...write.args, ...write.links], theirs, scope) ||
    mentions([...other.args, ...other.links], own, scope)
  )
    return true;
  const isEarlier =
    other.recorded.take === write.recorded.take && other.recorded.position < write.recorded.position;
  return (
    isEarlier && [...write.embedded].some(([place, value]) => (other.embedded.get(place) ?? value) !== value)
  );
}

/** A scope holds for every write of its tool. Gives one of them, and a call about another thing that it may reach. */
export function reachPastScope(index: ReplayIndex, tool: string, scope: string): RecordedCall[] | undefined {
  const distinct = [...index.answers.values()].flatMap(({ all }) => all.slice(-1));
  const calls = distinct.flatMap((recorded) => scopedCall(recorded, scope));
  for (const write of calls.filter(
    ({ recorded }) => recorded.write && recorded.subject.rules.name === tool,
  )) {
    // Only one thing can be the default, or the first.
    const isRanking = [tool, ...write.args.map(({ name }) => name)].some(namesRanking);
    const other = calls.find(
      (call) => (isRanking && call.target !== write.target) || mayReach(write, call, scope),
    );
    if (other) return [write.recorded, other.recorded];
  }
  return undefined;
}
