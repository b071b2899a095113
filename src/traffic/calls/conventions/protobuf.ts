import { isUtf8 } from 'node:buffer';
import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import type { Json, JsonObject } from '../../../base/json/value.js';
import { asText, ExactNumber, isObject, parseNumber, setField } from '../../../base/json/value.js';

/*
 * Protobuf as JSON and back, with as much of the schema as is known. A field that the schema lacks goes by its number,
 * and its bytes decide whether it is a text or a message:
 *
 *   0a 03 "web"  12 02 08 03      with { 1: ['name'] }      { "name": "web", "field2": { "field1": 3 } }
 */

/** `bytes` are written in base64, as protobuf's own JSON has them. */
type FieldType = 'text' | 'bytes' | 'text map' | 'bytes map' | MessageSchema;

export interface MessageSchema {
  [fieldNumber: number]: readonly [name: string, type?: FieldType];
}

const MAX_DEPTH = 32;
const NAMED_VALUE: MessageSchema = { 1: ['name', 'text'], 2: ['value', 'text'] };
const CONTROL_CHARACTER = /[^\P{Cc}\t\n\r]/u;

const entrySchema = (type: 'text map' | 'bytes map'): MessageSchema => ({
  1: ['key', 'text'],
  2: ['value', type === 'text map' ? 'text' : 'bytes'],
});

/** Undefined unless the bytes are exactly one message. */
export function messageIn(bytes: Buffer, schema: MessageSchema, depth = 0): JsonObject | undefined {
  try {
    const message = depth < MAX_DEPTH ? readMessage(bytes, schema, depth) : undefined;
    return message && messageBytes(message, schema).equals(bytes) ? message : undefined;
  } catch {
    return undefined;
  }
}

function unknownValue(bytes: Buffer, depth: number): Json {
  const isText = isUtf8(bytes) && !CONTROL_CHARACTER.test(bytes.toString());
  // A message's first field is marked by the byte of a line break, and the rest may well be printable.
  const message = isText && bytes[0] !== 0x0a ? undefined : messageIn(bytes, {}, depth + 1);
  if (!message) return isText ? bytes.toString() : { bytes: bytes.toString('base64') };
  const { field1: name, field2: value, ...rest } = message;
  const isNamedValue =
    typeof name === 'string' && typeof value === 'string' && Object.keys(rest).length === 0;
  return isNamedValue ? { name, value } : message;
}

function delimitedValue(bytes: Buffer, type: FieldType | undefined, depth: number): Json {
  if (type === undefined) return unknownValue(bytes, depth);
  if (type === 'text' || type === 'bytes') return bytes.toString(type === 'text' ? 'utf8' : 'base64');
  return readMessage(bytes, typeof type === 'string' ? entrySchema(type) : type, depth + 1);
}

function readMessage(bytes: Buffer, schema: MessageSchema, depth: number): JsonObject {
  const reader = new BinaryReader(bytes);
  const found = new Map<number, Json[]>();
  while (reader.pos < reader.len) {
    const [number, wireType] = reader.tag();
    if (wireType !== WireType.Varint && wireType !== WireType.LengthDelimited)
      throw new RangeError('Only whole numbers, texts and messages are read.');
    const value =
      wireType === WireType.Varint
        ? parseNumber(String(reader.int64()))
        : delimitedValue(Buffer.from(reader.bytes()), schema[number]?.[1], depth);
    if (!found.get(number)?.push(value)) found.set(number, [value]);
  }
  const message: JsonObject = {};
  for (const [number, values] of found) {
    const [name = `field${number}`, type] = schema[number] ?? [];
    if (type === 'text map' || type === 'bytes map') {
      const map: JsonObject = {};
      for (const { key, value = null } of values as JsonObject[]) setField(map, String(key), value);
      message[name] = map;
    } else message[name] = values.length > 1 ? values : (values[0] as Json);
  }
  return message;
}

function writeField(writer: BinaryWriter, number: number, value: Json, type: FieldType | undefined): void {
  const delimited = (bytes: Buffer): void => void writer.tag(number, WireType.LengthDelimited).bytes(bytes);
  if (value === null) return;
  if (Array.isArray(value)) for (const item of value) writeField(writer, number, item, type);
  else if (typeof value === 'number' || value instanceof ExactNumber)
    writer.tag(number, WireType.Varint).int64(asText(value));
  else if (!isObject(value)) delimited(Buffer.from(String(value), type === 'bytes' ? 'base64' : 'utf8'));
  else if (type === 'text map' || type === 'bytes map') {
    for (const key of Object.keys(value).sort())
      delimited(messageBytes({ key, value: value[key] as Json }, entrySchema(type)));
  } else if (typeof type === 'object') delimited(messageBytes(value, type));
  else if (typeof value.bytes === 'string') delimited(Buffer.from(value.bytes, 'base64'));
  else delimited(messageBytes(value, 'name' in value ? NAMED_VALUE : {}));
}

export function messageBytes(message: JsonObject, schema: MessageSchema): Buffer {
  const writer = new BinaryWriter();
  const numbers = new Map(Object.entries(schema).map(([number, [name]]) => [name, Number(number)]));
  for (const [name, value] of Object.entries(message)) {
    const number = numbers.get(name) ?? Number(name.replace('field', ''));
    writeField(writer, number, value, schema[number]?.[1]);
  }
  return Buffer.from(writer.finish());
}
