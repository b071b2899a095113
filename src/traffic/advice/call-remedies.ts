import { firstAbove } from '../../base/bisect.js';
import type { Call } from '../calls/call.js';
import type { ReplayIndex } from '../replay/index.js';
import type { RecordedCall } from '../replay/recorded.js';
import { isCompared } from '../replay/world/fit.js';
import { argDifferences } from './arg-differences.js';
import { entryFor } from './bindings.js';
import type { UnansweredCall } from './rehearsal.js';
import { madeCallOf } from './rehearsal.js';
import type { ProposedSetting, Remedy } from './settings.js';
import type { CallPair } from './value-remedies.js';
import { looseningFor } from './value-remedies.js';

/** On each side of a call's own place in its take. */
const RELATIVES_SEARCHED = 200;
const MAX_PARTNERS = 16;
const MAX_DIFFERENCES = 24;

/** Calls of one tool, or of one method and depth where there is no tool. */
function familyOf({
  upstream,
  configName,
  request,
}: Pick<Call, 'upstream' | 'configName' | 'request'>): string {
  const depth = configName.split('/').length;
  return `${upstream} ${configName.includes(' /') ? `${request.method} ${depth}` : configName}`;
}

const families = new WeakMap<ReplayIndex, Map<string, RecordedCall[]>>();

/** For each key in the same family, its first call in the newest take that has it. They are in order of position. */
function relativesOf(index: ReplayIndex, call: Call): RecordedCall[] {
  const known = families.get(index) ?? new Map<string, RecordedCall[]>();
  for (const { all } of families.has(index) ? [] : index.answers.values()) {
    const recorded = all.find(({ take }) => take === all.at(-1)?.take) as RecordedCall;
    if (!isCompared(recorded)) continue;
    const family = familyOf({ ...recorded.subject, request: recorded.take.requestAt(recorded.position) });
    if (!known.get(family)?.push(recorded)) known.set(family, [recorded]);
  }
  if (!families.has(index)) for (const calls of known.values()) calls.sort((a, b) => a.position - b.position);
  families.set(index, known);
  return known.get(familyOf(call)) ?? [];
}

/** The settings that would make two calls one. It is empty unless every difference may be loosened. */
function remedyFor(pair: CallPair): Remedy {
  const { mine, theirs } = pair;
  const differences = argDifferences(mine.call, theirs.call) ?? [];
  if (differences.length > MAX_DIFFERENCES) return [];
  const { entry, parameters } = entryFor(mine.asSent, [theirs.asSent, theirs.call]);
  const remedy: ProposedSetting[] = [];
  for (const difference of differences) {
    const name = difference.name || parameters[difference.segment ?? -1];
    const loosening = name && looseningFor(difference, pair);
    if (!loosening) return [];
    const { why, ...how } = loosening;
    remedy.push({ setting: { ...entry, ...how, name }, evidence: why });
  }
  return remedy;
}

/** For a call that is recorded nowhere: what would make it one that is. The smallest remedy comes first. */
export function callRemedies(index: ReplayIndex, mine: UnansweredCall): Remedy[] {
  const apart = ({ position, subject }: RecordedCall): number =>
    Math.abs(position - mine.position) + (subject.tool === mine.call.tool ? 0 : MAX_PARTNERS);
  const relatives = relativesOf(index, mine.call);
  const middle = firstAbove(relatives, mine.position, ({ position }) => position);
  // What the same session asks for as well is another thing.
  const partners = relatives
    .slice(Math.max(0, middle - RELATIVES_SEARCHED), middle + RELATIVES_SEARCHED)
    .filter(({ subject }) => !mine.askedKeys.has(subject.key))
    .sort((a, b) => apart(a) - apart(b))
    .slice(0, MAX_PARTNERS);
  return partners
    .map((recorded) =>
      remedyFor({ index, mine, theirs: Object.assign(madeCallOf(index, recorded), { recorded }) }),
    )
    .filter(({ length }) => length > 0)
    .sort((a, b) => a.length - b.length)
    .slice(0, 2);
}
