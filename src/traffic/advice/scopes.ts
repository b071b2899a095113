import { leavesOf } from '../../base/json/leaves.js';
import { asText, isObject } from '../../base/json/value.js';
import type { Call } from '../calls/call.js';
import { decodeEscapes } from '../calls/pairs.js';
import type { ReplayIndex } from '../replay/index.js';
import type { RecordedCall } from '../replay/recorded.js';
import type { MessageField } from '../values/fields.js';
import { isSerial } from '../values/serial-ids.js';
import { subjectOf } from '../values/subject.js';
import { idNameOf, isDistinctive, namesIdentity } from '../values/vocabulary.js';
import { entryFor, segmentsOf } from './bindings.js';
import { fieldsOfAnswer } from './evidence.js';
import type { Remedy } from './settings.js';

export interface NamedValue {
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

export const namedArgsOf = (recorded: RecordedCall): NamedValue[] =>
  leavesOf(recorded.take.resolve(recorded).args).map(({ path, value }) => ({
    name: String(path.findLast((step) => typeof step === 'string')),
    value: asText(value),
  }));

/** A small number under a name such as `amount` or `user_id` is no mention of the thing that `scope` names. */
export function mentionedIn(fields: readonly NamedValue[], scope: string): string[] {
  const mayName = ({ name, value }: NamedValue): boolean =>
    isDistinctive(value) ||
    name === scope ||
    !/amount|count$|total|price|quantity|qty|user|customer|^id$/i.test(name.replace(/account/i, ''));
  return fields.filter(mayName).map(({ value }) => value);
}

/** `comments: 7` is a count, and `blocks: [7]` is not. */
export const isCount = ({ name, value, path }: MessageField): boolean =>
  isSerial(value) && name.endsWith('s') && typeof path.at(-1) === 'string';

const valuesOf = (recorded: RecordedCall): NamedValue[] => [
  ...namedArgsOf(recorded),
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
    if (
      mentionedIn(valuesOf(write), name).includes(other) ||
      mentionedIn(valuesOf(rival), name).includes(value)
    )
      continue;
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
