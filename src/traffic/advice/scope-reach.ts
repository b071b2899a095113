import { entryOf } from '../../base/map-entry.js';
import type { ReplayIndex } from '../replay/index.js';
import type { RecordedCall } from '../replay/recorded.js';
import { isCompared } from '../replay/world/fit.js';
import { isSerial } from '../values/serial-ids.js';
import { ownerOf } from '../values/subject.js';
import { momentIn } from '../values/times.js';
import { idNameOf, isRelation, nounIn } from '../values/vocabulary.js';
import { fieldsOfAnswer } from './evidence.js';
import { namesAlias, namesRanking } from './habits.js';
import { isCount, mentionedIn, type NamedValue, namedArgsOf } from './scopes.js';

/*
 * A scope is wrong if a write on one thing may reach a call about another. Comparing every write with every call would
 * be quadratic, so each call is filed under its traits, and a write looks up those that would tie a call to it:
 *
 *   GET  /accounts/b                         is filed under   "is b", "named", "any"
 *   POST /accounts/a/transfer { to: "b" }    looks up         "is b", "mentions a", "numbered", "alias"
 */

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
  /** The values in its args, and those in its answer that may point at another thing of the kind. */
  mentioned: string[];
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
  const args = namedArgsOf(recorded);
  const mentioned = mentionedIn([...args, ...links], scope);
  return [{ recorded, target, args, mentioned, embedded: embeddedIn(recorded) }];
}

const asFolder = (target: string): string => target.replace(/\/?$/, '/');
const foldersAbove = (target: string): string[] =>
  [...target.matchAll(/\//g)].map(({ index }) => target.slice(0, index + 1));
const isNumber = (target: string): boolean => /^\d+$/.test(target);

function traitsOf({ target, mentioned }: ScopedCall): string[] {
  return [
    'any',
    ...(namesAlias(target) ? ['alias'] : []),
    isNumber(target) ? 'numbered' : 'named',
    `is ${target}`,
    `is folder ${asFolder(target)}`,
    ...foldersAbove(target).map((folder) => `in ${folder}`),
    ...mentioned.map((value) => `mentions ${value}`),
  ];
}

function traitsReachedBy({ target, args, mentioned }: ScopedCall, tool: string): string[] {
  // Only one thing can be the default, or the first.
  const isRanking = [tool, ...args.map(({ name }) => name)].some(namesRanking);
  return [
    // `/users/me` and `/users/ann` may both be user 42, and a folder holds its files.
    isRanking || namesAlias(target) ? 'any' : 'alias',
    isNumber(target) ? 'named' : 'numbered',
    `in ${asFolder(target)}`,
    ...foldersAbove(target).map((folder) => `is folder ${folder}`),
    ...mentioned.map((value) => `is ${value}`),
    `mentions ${target}`,
  ];
}

/** Of two calls about different things, one is about another thing than any given write. So two are enough. */
function file(calls: Map<string, ScopedCall[]>, key: string, call: ScopedCall): void {
  const filed = entryOf(calls, key, () => []);
  if (filed.length < 2 && filed[0]?.target !== call.target) filed.push(call);
}

/** A scope holds for every write of its tool. Gives one of them, and a call about another thing that it may reach. */
export function reachPastScope(index: ReplayIndex, tool: string, scope: string): RecordedCall[] | undefined {
  const distinct = [...index.answers.values()].flatMap(({ all }) => all.slice(-1));
  const calls = distinct.flatMap((recorded) => scopedCall(recorded, scope));
  const byTrait = new Map<string, ScopedCall[]>();
  const byEmbeddedValue = new Map<string, Map<string, ScopedCall[]>>();
  const valuesAt = ({ recorded }: ScopedCall, place: string): Map<string, ScopedCall[]> =>
    entryOf(byEmbeddedValue, `${recorded.take.rank} ${place}`, () => new Map());
  for (const call of calls) for (const trait of traitsOf(call)) file(byTrait, trait, call);
  for (const call of calls.toSorted((a, b) => a.recorded.position - b.recorded.position)) {
    const { recorded, target, embedded } = call;
    if (recorded.write && recorded.subject.rules.name === tool) {
      const tied = traitsReachedBy(call, tool).flatMap((trait) => byTrait.get(trait) ?? []);
      // Earlier calls of its take that showed another value for something inside its answer.
      const outdated = [...embedded].flatMap(([place, own]) =>
        [...valuesAt(call, place)].flatMap(([value, earlier]) => (value === own ? [] : earlier)),
      );
      const other = [...tied, ...outdated].find((one) => one.target !== target);
      if (other) return [recorded, other.recorded];
    }
    for (const [place, value] of embedded) file(valuesAt(call, place), value, call);
  }
  return undefined;
}
