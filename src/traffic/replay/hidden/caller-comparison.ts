import { sha256 } from '../../../base/json/hash.js';
import { JsonTooDeep } from '../../../base/json/value.js';
import type { Call } from '../../calls/call.js';
import type { Resolver } from '../../calls/resolver.js';
import type { StoredCall, Take } from '../../recordings/format.js';
import { requestOf, responseOf } from '../../recordings/stored-call.js';
import type { HiddenValue } from '../../secrets/hidden.js';
import { replacePlaceholders } from '../../secrets/placeholder.js';
import { answerText } from '../writes.js';

export interface HiddenInTake {
  take: Take;
  entry: HiddenValue;
}

interface FirstAnswer {
  status: number;
  /** Absent for a write, whose answer holds new ids. */
  text: string | undefined;
}

/** Times, and what an API says about the request rather than about its data. */
const OF_THE_MOMENT = new RegExp(
  [
    '\\d{4}-\\d\\d-\\d\\d[T ][\\d:.]+',
    '\\b1\\d{9}(?:\\d{3}|\\.\\d+)?\\b',
    '"\\w*(?:(?:request|trace)_?id|took|duration|elapsed|time_?ms)"\\s*:\\s*(?:"[^"]*"|[\\d.]+)',
  ].join('|'),
  'gi',
);

const withoutOrdinals = (text: string): string => replacePlaceholders(text, ({ name }) => name);

/** Tells whether an API answered the callers of two takes differently, which shows that they are two. */
export class CallerComparison {
  private readonly answers = new Map<HiddenValue, Map<string, FirstAnswer>>();

  constructor(private readonly resolvers: ReadonlyMap<string, Resolver>) {}

  differ(a: HiddenInTake, b: HiddenInTake): boolean {
    return this.pairs(a, b).some(([one, other]) => one.status !== other.status || one.text !== other.text);
  }

  differInStatus(a: HiddenInTake, b: HiddenInTake): boolean {
    const isRefusal = ({ status }: FirstAnswer): boolean => status >= 400 && status <= 403;
    return this.pairs(a, b).some(([one, other]) => isRefusal(one) !== isRefusal(other));
  }

  private pairs(a: HiddenInTake, b: HiddenInTake): [FirstAnswer, FirstAnswer][] {
    const others = this.answersTo(b);
    return [...this.answersTo(a)].flatMap(([call, answer]): [FirstAnswer, FirstAnswer][] => {
      const other = others.get(call);
      return other ? [[answer, other]] : [];
    });
  }

  /** By call and the writes before it: the first answer that this caller got. */
  private answersTo({ take, entry }: HiddenInTake): Map<string, FirstAnswer> {
    const known = this.answers.get(entry);
    if (known) return known;
    const answers = new Map<string, FirstAnswer>();
    let writes = '';
    for (const [position, stored] of take.calls.entries()) {
      const call = this.resolve(stored);
      const response = responseOf(take, position);
      if (!call || call.kind === 'model') continue;
      const asked = `${writes} ${call.key}`;
      const isRead = call.effect === 'read';
      if (!isRead) writes = sha256(asked);
      const isOwn = (entry.upstream ?? stored.upstream) === stored.upstream;
      if (
        !response ||
        !isOwn ||
        answers.has(asked) ||
        !JSON.stringify(stored.request).includes(entry.placeholder)
      )
        continue;
      const text = isRead
        ? withoutOrdinals(answerText(call, response)).replace(OF_THE_MOMENT, '')
        : undefined;
      answers.set(asked, { status: response.status, text });
    }
    this.answers.set(entry, answers);
    return answers;
  }

  private resolve(stored: StoredCall): Call | undefined {
    try {
      return this.resolvers.get(stored.upstream)?.resolve(requestOf(stored));
    } catch (error) {
      if (error instanceof JsonTooDeep) return undefined;
      throw error;
    }
  }
}
