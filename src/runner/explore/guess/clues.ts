import { ExactNumber, isObject, type Json, type JsonObject } from '../../../base/json/value.js';
import { PLACEHOLDER_PREFIX } from '../../../traffic/secrets/placeholder.js';
import { DAY_MS, dayIn } from '../../../traffic/values/times.js';
import { nounIn } from '../../../traffic/values/vocabulary.js';
import { daysWrittenIn, tokensIn, valueShapeOf } from './text-values.js';

/** A call by its tool and args, before it has a request. */
export interface PlannedCall {
  upstream: string;
  tool: string;
  args: JsonObject;
}

/** A call that was made, or that an answer key lists. */
export interface WitnessedCall extends PlannedCall {
  answer?: Json;
  /** The answer's `Link` header. */
  link?: string;
}

/** A value that an agent has seen, and might put into a call. */
export interface Clue {
  value: Json;
  text: string;
  shape: string;
  /** The field that held it. Empty for a word of a text. */
  field: string;
  /** The kind of thing that the field belongs to. */
  noun: string;
  /** Clues of one source feed the same arguments: `get_order.customer_id`. */
  source: string;
  /** It was not seen itself, but is the day before or after one that was. */
  isNeighbour?: boolean;
}

/** The clues of one object. Values that stand together are often sent together. */
export interface ClueGroup {
  clues: Clue[];
  parent: ClueGroup | undefined;
  children: ClueGroup[];
  /** It falls along a list, since an agent starts at the top. */
  weight: number;
}

const MAX_GROUPS = 300;
const MAX_ITEMS = 100;
const MAX_VALUE_LENGTH = 120;
const MAX_TEXT_SEARCHED = 4000;

export const isSingleValue = (value: Json | undefined): boolean =>
  typeof value === 'string' || typeof value === 'number' || value instanceof ExactNumber;

const dayText = (day: number): string => new Date(day * DAY_MS).toISOString().slice(0, 10);

/** Sorts the values of one message into groups. */
class ClueReader {
  readonly groups: ClueGroup[] = [];

  /** `year` is given for what a person wrote: every word of that counts, and "May 24" is a day. */
  constructor(private readonly year?: number) {}

  group(parent: ClueGroup | undefined, weight: number): ClueGroup {
    const group = { clues: [], parent, children: [], weight };
    parent?.children.push(group);
    this.groups.push(group);
    return group;
  }

  private add(group: ClueGroup, value: Json, place: Pick<Clue, 'field' | 'noun' | 'source'>): void {
    const text = String(value);
    if (text === '' || text.length > MAX_VALUE_LENGTH || text.includes(PLACEHOLDER_PREFIX)) return;
    const shape = valueShapeOf(text);
    const source = place.field ? place.source : `${place.source} ${shape}`;
    group.clues.push({ ...place, source, value, text, shape });
    const day = dayIn(text);
    if (day === undefined) return;
    for (const step of [1, -1]) {
      const near = dayText(day + step);
      group.clues.push({
        ...place,
        source: `${source} ${step}`,
        value: near,
        text: near,
        shape,
        isNeighbour: true,
      });
    }
  }

  private readText(group: ClueGroup, text: string, source: string, isWhole: boolean): void {
    const { year } = this;
    const searched = text.slice(0, MAX_TEXT_SEARCHED);
    const tokens = tokensIn(searched).filter((token) => isWhole || year !== undefined || /\d/.test(token));
    const found = new Set([...(year === undefined ? [] : daysWrittenIn(searched, year)), ...tokens]);
    for (const token of found) this.add(group, token, { field: '', noun: '', source });
  }

  read(group: ClueGroup, value: Json, place: { field: string; noun: string; source: string }): void {
    const { field, noun, source } = place;
    if (Array.isArray(value)) {
      for (const [at, item] of value.slice(0, MAX_ITEMS).entries()) {
        if (this.groups.length >= MAX_GROUPS) return;
        const inner = this.group(group, group.weight / (1 + at / 20));
        if (isObject(item)) this.readFields(inner, item, nounIn(field) || noun, source);
        else this.read(inner, item, place);
      }
    } else if (isObject(value)) {
      if (this.groups.length < MAX_GROUPS)
        this.readFields(this.group(group, group.weight), value, nounIn(field) || noun, source);
    } else if (isSingleValue(value)) {
      if (field) this.add(group, value, place);
      if (!field || /\s/.test(String(value))) this.readText(group, String(value), source, !field);
    }
  }

  private readFields(group: ClueGroup, object: JsonObject, noun: string, source: string): void {
    for (const [field, value] of Object.entries(object)) {
      // A name with a number in it is a thing's id, as in a map of things.
      const isValue = /\d{2}/.test(field);
      if (isValue) this.add(group, field, { field: 'id', noun, source: `${source}.*` });
      this.read(
        group,
        value,
        isValue
          ? { field: noun, noun, source: `${source}.*` }
          : { field, noun, source: `${source}.${field}` },
      );
    }
  }
}

/** What a case tells its agent. `year` is that of a day which names none. */
export function cluesInInput(input: Json, year: number): ClueGroup[] {
  const reader = new ClueReader(year);
  reader.read(reader.group(undefined, 1), input, { field: '', noun: '', source: 'input' });
  return reader.groups;
}

/** A call's args are the outermost group: an issue's number goes with the repository that was asked for. */
export function cluesInCall({ tool, args, answer = null }: WitnessedCall): ClueGroup[] {
  const reader = new ClueReader();
  const noun = nounIn(tool.replace(/\{[^}]*\}/g, ''));
  const outermost = reader.group(undefined, 1);
  for (const [field, value] of Object.entries(args))
    reader.read(outermost, value, { field, noun, source: `${tool}(${field})` });
  reader.read(outermost, answer, { field: '', noun, source: tool });
  return reader.groups;
}
