import { type Node, parseTree } from 'jsonc-parser';
import { sum } from '../../base/arithmetic.js';
import { isObject, type Json } from '../../base/json/value.js';

/*
 * JSON does not say what a repeated key means. `{"a":1,"b":{"x":1},"a":2,"b":{"y":2}}` is, to a server that
 *
 *   keeps the first    {"a":1,"b":{"x":1}}
 *   merges objects     {"a":1,"b":{"x":1,"y":2}}, or the same with "a":2
 */

/** Each further turn is the whole body again. */
const MAX_TURNS = 8;

function keyCountOf(value: Json): number {
  if (Array.isArray(value)) return sum(value.map(keyCountOf));
  return isObject(value) ? sum(Object.values(value).map((inner) => 1 + keyCountOf(inner))) : 0;
}

/** A quick test, on a text and what it was parsed to, that spares most bodies a second parse. */
export function mayRepeatKeys(text: string, parsed: Json): boolean {
  return (text.match(/[^\\](?:\\\\)*"\s*:/g)?.length ?? 0) > keyCountOf(parsed);
}

function valuesByKey(objects: readonly Node[]): Map<string, Node[]> {
  const values = new Map<string, Node[]>();
  for (const { children: [key, value] = [] } of objects.flatMap(({ children = [] }) => children))
    if (key && value && !values.get(key.value)?.push(value)) values.set(key.value, [value]);
  return values;
}

/** Strict JSON for each way to read a text whose keys repeat, or that has a comment or a stray comma. */
export function strictFormsOf(text: string): string[] {
  const root = parseTree(text, [], { allowTrailingComma: true });
  if (!root) return [];
  let turns = 1;
  const written = (rivals: readonly Node[], turn: number, merges: boolean): string => {
    turns = Math.min(Math.max(turns, rivals.length), MAX_TURNS);
    const node = (turn < MAX_TURNS - 1 && rivals[turn]) || (rivals.at(-1) as Node);
    const { type, children = [], offset, length } = node;
    if (type === 'array') return `[${children.map((item) => written([item], turn, merges)).join()}]`;
    if (type === 'string') return JSON.stringify(node.value);
    if (type !== 'object') return text.slice(offset, offset + length);
    const fields = valuesByKey(merges ? rivals.filter((rival) => rival.type === 'object') : [node]);
    return `{${[...fields].map(([key, values]) => `${JSON.stringify(key)}:${written(values, turn, merges)}`).join()}}`;
  };
  const forms = new Set<string>();
  for (let turn = 0; turn < turns; turn++)
    for (const merges of [false, true]) forms.add(written([root], turn, merges));
  return [...forms];
}
