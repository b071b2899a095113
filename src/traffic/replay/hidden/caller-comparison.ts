import { sha256 } from '../../../base/json/hash.js';
import type { Resolver } from '../../calls/resolver.js';
import type { WireResponse } from '../../calls/wire.js';
import type { Take } from '../../recordings/format.js';
import { placeholderTextOf } from '../../recordings/stored-body.js';
import { editBody } from '../../secrets/body-text.js';
import type { HiddenValue } from '../../secrets/hidden.js';
import { replacePlaceholders } from '../../secrets/placeholder.js';
import { Renaming } from '../../values/renaming.js';
import { PlayedTake } from '../played-take.js';
import type { AnsweredInTake, AnswerPair } from '../world/answered.js';
import { answerDifferences } from '../world/differences.js';
import { pairMinted } from '../world/minted.js';

export interface HiddenInTake {
  take: Take;
  entry: HiddenValue;
}

/** A placeholder's number depends on the order in which one take met its secrets. */
function withoutOrdinals(response: WireResponse): WireResponse {
  return {
    ...response,
    body: editBody(response.body, (text) => replacePlaceholders(text, ({ name }) => name)),
  };
}

/** Tells whether an API answered the callers of two takes differently, which shows that they are two. */
export class CallerComparison {
  private readonly answers = new Map<HiddenValue, Map<string, AnsweredInTake>>();

  constructor(private readonly resolvers: ReadonlyMap<string, Resolver>) {}

  /** Minted values pair up as they do when the takes are merged. A write is judged by its status alone. */
  differ(a: HiddenInTake, b: HiddenInTake): boolean {
    const renaming = new Renaming();
    const pairs = this.pairs(a, b);
    for (const answers of pairs) pairMinted(answers, renaming);
    return pairs.some((answers) =>
      answers.mine.call.effect === 'write'
        ? answers.mine.response.status !== answers.theirs.response.status
        : answerDifferences(answers, renaming).length > 0,
    );
  }

  differInStatus(a: HiddenInTake, b: HiddenInTake): boolean {
    const isRefusal = ({ response: { status } }: AnsweredInTake): boolean => status >= 400 && status <= 403;
    return this.pairs(a, b).some(({ mine, theirs }) => isRefusal(mine) !== isRefusal(theirs));
  }

  private pairs(a: HiddenInTake, b: HiddenInTake): AnswerPair[] {
    const others = this.answersTo(b);
    return [...this.answersTo(a)].flatMap(([asked, mine]): AnswerPair[] => {
      const theirs = others.get(asked);
      return theirs ? [{ mine, theirs }] : [];
    });
  }

  /** By call and the writes before it: the first answer that this caller got. */
  private answersTo({ take, entry }: HiddenInTake): Map<string, AnsweredInTake> {
    const known = this.answers.get(entry);
    if (known) return known;
    const answers = new Map<string, AnsweredInTake>();
    const played = new PlayedTake(take, { resolvers: this.resolvers, refinedKey: ({ key }) => key });
    let writes = '';
    played.forEachCall((call, position) => {
      if (call.kind === 'model') return;
      const asked = `${writes} ${call.key}`;
      if (call.effect === 'write') writes = sha256(asked);
      const isOwn =
        (entry.upstream ?? call.upstream) === call.upstream &&
        placeholderTextOf(take.calls[position]?.request ?? {}).includes(entry.placeholder);
      const answer = isOwn && !answers.has(asked) ? played.answerAt(position) : undefined;
      if (answer)
        answers.set(asked, { take: played, position, call, response: withoutOrdinals(answer.response) });
    });
    this.answers.set(entry, answers);
    return answers;
  }
}
