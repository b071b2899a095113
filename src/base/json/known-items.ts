import { GrowingLists } from './growing-list.js';
import { type Json, type JsonObject, noteRepeated, parseJson, setField } from './value.js';

const conversations = new GrowingLists<Json>();
/** It stands for the items that are known, and no input can hold it. */
const KNOWN_ITEMS = `known${Math.random()}`;

/** The messages that a conversation's last turn had are not parsed again, and are the same objects in both. */
export function parseWithKnownItems(bytes: Buffer): Json {
  const grown = conversations.find(bytes);
  if (!grown) return parseJson(bytes.toString());
  const { list, known } = grown;
  const [head, rest] = [
    bytes.toString('utf8', 0, list.start),
    bytes.toString('utf8', list.offsetOf(known.length)),
  ];
  const value = parseJson(`${head}"${KNOWN_ITEMS}",${rest}`) as JsonObject;
  for (const [name, field] of Object.entries(value)) {
    if (!Array.isArray(field) || field[0] !== KNOWN_ITEMS) continue;
    const added = field.slice(1);
    for (const item of added) noteRepeated(item);
    const items = known.concat(added);
    setField(value, name, items);
    grown.keep(items.slice(0, -1));
  }
  return value;
}
