import { canonicalJson } from '../../../base/json/canonical.js';
import { sha256 } from '../../../base/json/hash.js';
import { asText } from '../../../base/json/value.js';
import { valuesAt } from '../../calls/arg-rules.js';
import type { Call, LoosenedValue } from '../../calls/call.js';
import { withIdsStarred } from '../../calls/path-ids.js';
import { isNamed, isPassingFault } from '../../calls/wire.js';
import { Renaming } from '../../values/renaming.js';
import { momentIn } from '../../values/times.js';
import {
  idNameOf,
  looksMinted,
  mayNameNonce,
  namesEventOrCaller,
  namesIdentity,
  namesNonce,
} from '../../values/vocabulary.js';
import type { IndexedTake, RecordedCall } from '../recorded.js';
import { answeredOf } from '../recorded.js';
import type { AnsweredInTake } from '../world/answered.js';
import { differInOneTake } from '../world/differences.js';
import { isCompared } from '../world/fit.js';
import { echoPairs } from './made-up.js';

/** A line of the config that joined two calls which asked for different things and got different answers. */
export interface Disproof {
  setting: 'ignore' | 'normalize';
  /** The argument that the line names. */
  name: string;
  calls: [AnsweredInTake, AnsweredInTake];
}

/** A time this near the moment of its call is that moment. */
const SENT_WITHIN_MS = 10_000;

type LoosenedBy = LoosenedValue & Pick<Disproof, 'setting'>;

export function loosenedBy({ loosened, rules, args }: Call): LoosenedBy[] {
  // Times of another age have another key, so `age` joins nothing that it should not.
  const evened = rules.normalize.filter(([, steps]) => !steps.includes('age'));
  return [
    ...loosened.map((one): LoosenedBy => ({ ...one, setting: 'ignore' })),
    ...evened.flatMap(([path]) =>
      valuesAt(args, path).map(
        (value): LoosenedBy => ({
          setting: 'normalize',
          name: path.join('.'),
          field: path.at(-1) ?? '',
          value,
        }),
      ),
    ),
  ];
}

function textOf(
  values: readonly LoosenedBy[],
  { setting, name }: Pick<Disproof, 'setting' | 'name'>,
): string {
  return canonicalJson(
    values.filter((one) => one.setting === setting && one.name === name).map(({ value }) => value),
  );
}

/** A value that is new on every attempt, or the time of the attempt, asks for nothing. */
function isNonce(
  { field, value }: LoosenedValue,
  { take, position, call, response }: AnsweredInTake,
): boolean {
  const text = asText(value);
  const isFresh = (): boolean => looksMinted(text) && text.length >= 16 && !take.showedBefore(text, position);
  if (namesEventOrCaller(field)) return isFresh() && !response.body.includes(text);
  if (namesNonce(field)) return true;
  const moment = momentIn(text);
  if (moment !== undefined) return Math.abs(take.clock.sentAt(position) - moment) < SENT_WITHIN_MS;
  const isHeader = call.request.headers.some((header) => isNamed(header, field));
  return (
    /^0\.\d{8,}$/.test(text) || ((isHeader || mayNameNonce(field)) && !namesIdentity(field) && isFresh())
  );
}

function disproofsBy(one: AnsweredInTake, other: AnsweredInTake): Disproof[] {
  const [mine, theirs] = [loosenedBy(one.call), loosenedBy(other.call)];
  const asked = [
    ...mine.filter((value) => !isNonce(value, one)),
    ...theirs.filter((value) => !isNonce(value, other)),
  ];
  const differing = asked.filter((line) => textOf(mine, line) !== textOf(theirs, line));
  if (differing.length === 0) return [];
  // An answer that only repeats a free text is the same answer. One that repeats an id is about another thing.
  const echoed = (values: LoosenedBy[]): LoosenedBy[] =>
    values.filter(
      ({ field }) => idNameOf(field) === undefined || (namesNonce(field) && !namesEventOrCaller(field)),
    );
  const renaming = new Renaming();
  for (const pair of echoPairs(one, echoed(mine), echoed(theirs))) renaming.add(pair);
  if (
    [one, other].some(({ response }) => isPassingFault(response)) ||
    !differInOneTake({ mine: one, theirs: other }, renaming)
  )
    return [];
  return differing.map(({ setting, name }) => ({ setting, name, calls: [other, one] }));
}

/** A line for a whole upstream is disproved for one tool at a time. `GET /users/1/posts` and `/users/2/posts` are one. */
const toolOf = ({ upstream, tool, rules }: Pick<Call, 'upstream' | 'tool' | 'rules'>): string =>
  `${upstream} ${withIdsStarred(rules.isRouteOnly ? rules.name : tool)}`;

/** The lines of `ignore` and `normalize` that the takes show to be untrue. What they name counts in the key again. */
export class DisprovedLines {
  private readonly byTool = new Map<string, Disproof[]>();

  get all(): Disproof[] {
    return [...this.byTool.values()].flat();
  }

  of(call: Pick<Call, 'upstream' | 'tool' | 'rules'>): readonly Disproof[] {
    return (this.byTool.size > 0 && this.byTool.get(toolOf(call))) || [];
  }

  /** Says whether the take disproves a line that stood so far. */
  learnFrom(take: IndexedTake): boolean {
    const latest = new Map<string, RecordedCall>();
    let hasLearned = false;
    for (const recorded of take.calls) {
      const { key, rules } = recorded.subject;
      if (!isCompared(recorded) || recorded.racing || rules.ignore.length + rules.normalize.length === 0)
        continue;
      const place = `${recorded.state.sum} ${key}`;
      const earlier = latest.get(place);
      latest.set(place, recorded);
      for (const disproof of earlier ? disproofsBy(answeredOf(recorded), answeredOf(earlier)) : []) {
        const known = this.of(recorded.subject);
        if (known.some(({ setting, name }) => setting === disproof.setting && name === disproof.name))
          continue;
        this.byTool.set(toolOf(recorded.subject), [...known, disproof]);
        hasLearned = true;
      }
    }
    return hasLearned;
  }

  /** What to add to the call's key. */
  suffixFor(call: Call): string {
    const lines = this.of(call);
    if (lines.length === 0) return '';
    const values = loosenedBy(call);
    return ` exactly ${sha256(lines.map((line) => textOf(values, line)).join())}`;
  }
}
