import { objectAt } from '../../../base/json/paths.js';
import { type Json, type JsonObject, parseNumber } from '../../../base/json/value.js';
import {
  idNameOf,
  isLabelName,
  namesIdentity,
  nounIn,
  plainName,
} from '../../../traffic/values/vocabulary.js';
import type { Clue } from './clues.js';
import { DAY_SHAPE, isShapeOfWords, NUMBER_SHAPE } from './text-values.js';

/** What is known of a tool before any call to it. */
export interface ToolSketch {
  upstream: string;
  tool: string;
  /** Such as `GET /orders/{id}`. */
  route?: string;
  required: readonly string[];
  /** By argument. */
  schemas: Readonly<Record<string, JsonObject>>;
  /** The arguments that do not count in matching. */
  ignored: readonly string[];
}

/** One argument of a tool. */
export interface ArgumentSlot {
  arg: string;
  /** Arguments of several tools that take the same values have the same kind: `order_id`, or `issue index`. */
  kind: string;
  /** The kind of thing that it names. */
  noun: string;
  /** Of the value, or of an item where it takes a list. */
  schema: JsonObject;
  isList: boolean;
  isInPath: boolean;
}

const SEARCH_TEXT = /^(q|query|search|keywords?|term|search_(query|term|text))$/;
const singular = (name: string): string => plainName(name).replace(/s$/, '');

export function slotOf(
  { tool, route = '', schemas }: Pick<ToolSketch, 'tool' | 'route' | 'schemas'>,
  arg: string,
): ArgumentSlot {
  const declared = objectAt(schemas[arg]);
  const isList = declared.type === 'array';
  const isBare = idNameOf(arg)?.noun === '' || /^(name|key|slug|title)$/.test(singular(arg));
  const collection = route.includes(`{${arg}}`) ? route.split(`/{${arg}}`)[0]?.split('/').at(-1) : undefined;
  const noun = isBare ? nounIn(collection ?? tool) : (idNameOf(arg)?.noun ?? nounIn(arg));
  const kind = isBare ? `${noun} ${singular(arg)}` : singular(arg);
  return {
    arg,
    kind,
    noun,
    schema: isList ? objectAt(declared.items) : declared,
    isList,
    isInPath: collection !== undefined,
  };
}

/** The clue as this argument would carry it. Undefined where its type or its list of values rules that out. */
export function valueFor({ schema, isList }: ArgumentSlot, { value, text, shape }: Clue): Json | undefined {
  const types = [schema.type ?? []].flat();
  const isNumber = types.includes('integer') || types.includes('number');
  const isText = types.includes('string');
  if (types.length > 0 && !isText && !(isNumber && shape === NUMBER_SHAPE)) return undefined;
  if (schema.format === 'date' && shape !== DAY_SHAPE) return undefined;
  if (Array.isArray(schema.enum) && !schema.enum.map(String).includes(text)) return undefined;
  const typed = types.length === 0 ? value : isText ? text : parseNumber(text.replace(/^0+(?=.)/, ''));
  return isList ? [typed] : typed;
}

function chanceForWord(
  { arg, schema }: ArgumentSlot,
  { shape, source }: Clue,
  shapes: ReadonlySet<string>,
): number {
  const share = source.startsWith('input') ? 1 : 0.2;
  if (SEARCH_TEXT.test(plainName(arg))) return /^[a9]$/.test(shape) ? 0 : 0.1 * share;
  if (shape === DAY_SHAPE) return shapes.has(shape) || schema.format === 'date' ? 0.6 * share : 0;
  const isId = namesIdentity(singular(arg));
  if (shape === NUMBER_SHAPE) return isId && (shapes.has(shape) || shapes.size === 0) ? 0.2 * share : 0;
  if (isShapeOfWords(shape)) return shapes.has(shape) && shape !== 'a' ? 0.1 * share : 0;
  if (shapes.has(shape)) return 0.6 * share;
  return isId && shapes.size === 0 ? 0.2 * share : 0;
}

function chanceForField({ arg, noun }: ArgumentSlot, clue: Clue): number {
  const [name, field] = [singular(arg), singular(clue.field)];
  const [wanted, held] = [idNameOf(arg), idNameOf(clue.field)];
  const isOfThing = noun !== '' && noun === (held?.noun || clue.noun);
  if (wanted && held) {
    if (!isOfThing) return name === field ? 0.05 : 0;
    return wanted.idField === held.idField ? 0.5 : 0.3;
  }
  if (name === field) return isOfThing || !isLabelName(name) ? 0.5 : 0.25;
  // `orders: [7, 8]` holds what `order_id` takes, and `owner: { login }` what `owner` does.
  if (wanted) return noun !== '' && field === noun ? 0.5 : 0;
  if (isOfThing && /^(name|login|username|slug|key|path)$/.test(field)) return 0.3;
  if (field.endsWith(`_${name}`) || name.endsWith(`_${field}`)) return held ? 0 : 0.1;
  return SEARCH_TEXT.test(plainName(arg)) && /^(name|title)$/.test(field) ? 0.1 : 0;
}

/** How likely an agent is to put the clue into this argument, by their names alone. `shapes` are those of its known values. */
export function chanceByName(slot: ArgumentSlot, clue: Clue, shapes: ReadonlySet<string>): number {
  const chance = clue.field ? chanceForField(slot, clue) : chanceForWord(slot, clue, shapes);
  return clue.isNeighbour ? chance / 5 : chance;
}
