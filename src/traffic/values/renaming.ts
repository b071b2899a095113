import { canonicalJson } from '../../base/json/canonical.js';
import { parseJson } from '../../base/json/value.js';
import { entryOf } from '../../base/map-entry.js';
import { looksLikeJson } from '../calls/body.js';
import type { WireRequest, WireResponse } from '../calls/wire.js';
import type { MessageField } from './fields.js';
import { editRequest, editResponse, withBody } from './messages.js';
import { PairLists } from './pair-lists.js';
import { rawWordsIn } from './raw-words.js';
import type { SerialPair } from './serial-ids.js';
import { isSerial, SerialIds, UNCLEAR } from './serial-ids.js';
import { Shortlist } from './shortlist.js';
import { itemOf, ownerOf, type RenamedCall } from './subject.js';
import type { ValuePair } from './value-pair.js';
import { replacementAmong } from './value-pair.js';
import { idNameOf, nounIn, travellingName } from './vocabulary.js';

const WORD = /[\p{L}\p{N}]+/gu;
/** Up to so many pairs of one value are simply all looked at. */
const FEW_PAIRS = 32;

/** A set of values to swap: one take's for another's, or a recording's for a session's. */
export class Renaming {
  readonly serials: SerialIds;
  private readonly byFrom = new PairLists<ValuePair>();
  /** By its longest word, where a value would lie, longest first. A text is searched once, however many values there are. */
  private readonly spans = new PairLists<{ offset: number; length: number }>();
  private readonly byTo = new PairLists<ValuePair>();
  private readonly byBodyLength = new PairLists<ValuePair>();
  private readonly shortlists = new Map<string, Shortlist>();
  private readonly added: (ValuePair | SerialPair)[] = [];
  private changes = 0;
  /** Some value cannot be found by a word in a message's bytes. */
  private mustParse = false;
  private hasContainers = false;

  constructor(kinds: ReadonlySet<string> = new Set()) {
    this.serials = new SerialIds(kinds);
  }

  get isEmpty(): boolean {
    return this.changes === 0;
  }

  /** How many pairs it has. `rollBack` returns to such a point. */
  get size(): number {
    return this.added.length;
  }

  rollBack(size: number): void {
    for (const pair of this.added.splice(size).reverse()) {
      this.changes -= Number(pair.from !== pair.to);
      if ('idField' in pair) this.serials.takeBack(pair);
      else this.takeBack(pair);
    }
  }

  private takeBack({ from, to, bodies }: ValuePair): void {
    this.byFrom.takeBack(from);
    this.byTo.takeBack(to);
    this.shortlists.delete(from);
    if (bodies) this.byBodyLength.takeBack(String(bodies.from.length));
  }

  private note(pair: ValuePair | SerialPair): void {
    this.changes += Number(pair.from !== pair.to);
    this.added.push(pair);
  }

  private shortlistOf(from: string): Shortlist {
    return entryOf(this.shortlists, from, () => new Shortlist(this.pairsOf(from)));
  }

  private pairsFor(from: string, field: MessageField): readonly ValuePair[] {
    const pairs = this.pairsOf(from);
    return pairs.length <= FEW_PAIRS
      ? pairs
      : this.shortlistOf(from).for({ owner: ownerOf(field), item: itemOf(field) });
  }

  add(pair: ValuePair): void {
    const { from, to, name, owner, since } = pair;
    const isKnown = (other: ValuePair): boolean =>
      other.from === from &&
      other.to === to &&
      other.name === name &&
      other.owner === owner &&
      other.since === since &&
      other.item === pair.item;
    const [sameFrom, sameTo] = [this.byFrom.get(from), this.byTo.get(to)];
    const rivals = sameFrom.length < sameTo.length ? sameFrom : sameTo;
    if ((rivals.length <= FEW_PAIRS ? rivals : this.shortlistOf(from).for(pair)).some(isKnown)) return;
    const longest = [...from.matchAll(WORD)].reduce<RegExpExecArray | undefined>(
      (best, word) => (best && best[0].length >= word[0].length ? best : word),
      undefined,
    );
    const [word, offset] = [longest?.[0] ?? '', longest?.index ?? 0];
    if (!this.spans.get(word).some((span) => span.offset === offset && span.length === from.length))
      this.spans.add(word, { offset, length: from.length }, (a, b) => b.length - a.length);
    this.mustParse ||= !/^[a-z\d]+$/i.test(word);
    this.hasContainers ||= looksLikeJson(from);
    this.byFrom.add(from, pair);
    this.byTo.add(to, pair);
    if (pair.bodies) this.byBodyLength.add(String(pair.bodies.from.length), pair);
    this.note(pair);
  }

  addSerial(pair: SerialPair): void {
    this.mustParse ||= pair.from !== pair.to;
    this.serials.add(pair);
    this.note(pair);
  }

  hasTarget(to: string): boolean {
    return this.byTo.get(to).length > 0;
  }

  pairsOf(from: string): readonly ValuePair[] {
    return this.byFrom.get(from);
  }

  private whole(field: MessageField, position: number): string | undefined {
    const { form, name } = field;
    const value = form === 'container' ? canonicalJson(parseJson(field.value)) : field.value;
    if (this.byFrom.get(value).length === 0) return undefined;
    const standsAsIt = (pair: ValuePair): boolean => {
      if (pair.standsIn) return form !== 'key' && pair.standsIn(field);
      if (form === 'segment') return Boolean(pair.noun) && pair.noun === (nounIn(name) || name);
      return (
        form !== 'key' &&
        (pair.name === travellingName(name) || (Boolean(pair.noun) && idNameOf(name)?.noun === pair.noun))
      );
    };
    return replacementAmong(
      this.pairsFor(value, field),
      field,
      position,
      (pair) => standsAsIt(pair) || pair.isAnywhere(),
    );
  }

  /** Swaps the values that stand inside a text. `between` gets the pieces around them. */
  inText(
    field: MessageField,
    position: number,
    between: (piece: string) => string = (piece) => piece,
  ): string {
    const text = field.value;
    let [result, copied] = ['', 0];
    for (const { 0: word, index } of this.byFrom.size > 0 ? text.matchAll(WORD) : []) {
      for (const { offset, length } of this.spans.get(word)) {
        const [start, end] = [index - offset, index - offset + length];
        const splitsWord = [start, end].some(
          (cut) => cut > 0 && /^[a-z\d]{2}$/i.test(text.slice(cut - 1, cut + 1)),
        );
        if (start < copied || splitsWord) continue;
        const to = replacementAmong(this.pairsFor(text.slice(start, end), field), field, position, (pair) =>
          pair.isAnywhere(),
        );
        if (to === undefined) continue;
        result += between(text.slice(copied, start)) + to;
        copied = end;
      }
    }
    return result + between(text.slice(copied));
  }

  /** The field's value after the swap. It holds `UNCLEAR` where that cannot be told. */
  field(field: MessageField, call: RenamedCall, isRequest = false): string {
    const { position } = call;
    const { value, form } = field;
    if (form === 'container' && !this.hasContainers) return value;
    const whole = this.whole(field, position);
    if (whole !== undefined) return whole;
    if (form === 'key' || form === 'compound' || form === 'segment') {
      const swapped = this.inText(field, position);
      if (form !== 'segment' || !isSerial(value)) return swapped;
    }
    if (isSerial(value)) return this.serials.field(field, call, isRequest);
    return form === 'text' ? this.inText(field, position, (piece) => this.serials.text(piece, call)) : value;
  }

  /** A quick look that spares most messages from being parsed. */
  private mayChange(...texts: string[]): boolean {
    if (this.isEmpty || this.mustParse) return !this.isEmpty;
    for (const text of texts)
      for (const word of rawWordsIn(text)) if (this.spans.get(word).length > 0) return true;
    return false;
  }

  /** The same object when nothing changes. An unclear value is marked, so that the request matches no other. */
  request(request: WireRequest, call: RenamedCall): WireRequest {
    if (
      this.isEmpty ||
      !this.mayChange(request.target, request.headers.join(), request.body.toString('latin1'))
    )
      return request;
    let hasChanged = false;
    const renamed = editRequest(request, (field) => {
      const value = this.field(field, call, true);
      hasChanged ||= value !== field.value;
      return value;
    });
    return hasChanged ? renamed : request;
  }

  /** The bodies that take the place of this one. Where there are several, it is not clear which. */
  bodiesFor(body: Buffer, position: number): Buffer[] {
    const pairs = this.byBodyLength
      .get(String(body.length))
      .filter(({ since = 0, bodies }) => since <= position && bodies?.from.equals(body));
    return [...new Map(pairs.map(({ to, bodies }) => [to, bodies?.to as Buffer])).values()];
  }

  /** The same object when nothing changes, and undefined when some value in it is unclear. */
  response(response: WireResponse, call: RenamedCall): WireResponse | undefined {
    if (this.isEmpty) return response;
    const [body, rival] = this.bodiesFor(response.body, call.position);
    if (!body && !this.mayChange(response.headers.join(), response.body.toString('latin1'))) return response;
    let [hasChanged, isClear] = [body !== undefined, rival === undefined];
    const renamed = editResponse(response, (field) => {
      const value = this.field(field, call);
      if (value.includes(UNCLEAR) && value !== field.value) {
        // What a header counts, such as the calls that are left, is no id.
        isClear &&= response.headers.some(
          ([name]) => name.toLowerCase() === field.path[0] && !/location/i.test(name),
        );
        return undefined;
      }
      hasChanged ||= value !== field.value;
      return value;
    });
    if (!isClear) return undefined;
    if (body) return withBody(renamed, body);
    return hasChanged ? renamed : response;
  }
}
