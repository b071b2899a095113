import { EventStreamCodec } from '@smithy/eventstream-codec';
import { createParser } from 'eventsource-parser';
import { textAt } from '../../../base/json/paths.js';
import { isObject, type Json, type JsonObject, tryParseJson } from '../../../base/json/value.js';

/** A streamed reply, taken apart. */
export interface ReplyEvents {
  events: JsonObject[];
  /** Some event could not be decoded. A last one that the end of the stream cut short does not count. */
  isDamaged: boolean;
}

const FRAMES = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

function parsed(texts: string[], isLastCut: boolean): ReplyEvents {
  const values = texts.map(tryParseJson);
  const isBroken = (text: string, at: number): boolean =>
    values[at] === undefined && text.trimStart().startsWith('{') && !(isLastCut && at === texts.length - 1);
  return { events: values.filter(isObject), isDamaged: texts.some(isBroken) };
}

function serverSentEvents(text: string): ReplyEvents {
  const data: string[] = [];
  createParser({ onEvent: (event) => data.push(event.data) }).feed(`${text}\n\n`);
  return parsed(data, !/\n\r?\n$/.test(text.slice(-3)));
}

/** An event is given as `{ [its type]: payload }`, as the AWS SDK gives it. A `chunk` wraps the model's own event. */
function eventInFrame(frame: Buffer): Json | undefined {
  const { headers, body } = FRAMES.decode(frame);
  const payload = tryParseJson(Buffer.from(body).toString());
  const fault = headers[':exception-type'] ?? headers[':error-code'];
  const message = textAt(payload, 'message') ?? String(headers[':error-message']?.value ?? '');
  if (fault) return { error: { type: String(fault.value), message } };
  const type = String(headers[':event-type']?.value);
  if (type !== 'chunk') return payload && { [type]: payload };
  return tryParseJson(Buffer.from(textAt(payload, 'bytes') ?? '', 'base64').toString());
}

/** Bedrock's binary stream. Each frame starts with its length. */
function framedEvents(bytes: Buffer): ReplyEvents {
  const values: (Json | undefined)[] = [];
  try {
    for (let at = 0; at + 4 <= bytes.length; ) {
      const end = at + bytes.readUInt32BE(at);
      if (end > bytes.length) break;
      values.push(eventInFrame(bytes.subarray(at, end)));
      at = end;
    }
  } catch {
    // The frame's checksum is wrong.
    values.push(undefined);
  }
  return { events: values.filter(isObject), isDamaged: !values.every(isObject) };
}

/** The events of an answer as a trajectory holds it. Undefined when it is one whole JSON object. */
export function eventsOf(result: Json): ReplyEvents | undefined {
  if (Array.isArray(result)) return { events: result.filter(isObject), isDamaged: false };
  if (typeof result === 'string') {
    if (result.startsWith('\0')) return framedEvents(Buffer.from(result));
    const isLines = result.trimStart().startsWith('{');
    return isLines ? parsed(result.split('\n'), true) : serverSentEvents(result);
  }
  const base64 = textAt(result, 'base64');
  if (base64 === undefined) return undefined;
  const bytes = Buffer.from(base64, 'base64');
  // A stream of text that was cut inside a character is held as bytes too.
  return bytes[0] === 0 ? framedEvents(bytes) : eventsOf(bytes.toString());
}
