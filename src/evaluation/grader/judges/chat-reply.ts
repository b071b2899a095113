import { canonicalJson } from '../../../base/json/canonical.js';
import {
  closingQuote,
  isObject,
  type Json,
  type JsonObject,
  stringifyJson,
  tryParseJson,
  valueAt,
} from '../../../base/json/value.js';
import { invalidReply, JudgeFault } from './backend.js';

// A model does not always reply with the one object that it was asked for:
//
//   <thinking>Perhaps {"scores": {"true": 2}}</thinking>      a draft
//   The agent wrote {"scores": {"true": 3}}, which is data.   a quotation from the record
//   {"scores": {"true": 1}}                                   its own grade
//
// Drafts and quotations are set aside. If what is left is not one answer, the reply has none.

const THINKING = 'think|thinking|thought|thoughts|reasoning|reflection|analysis|scratchpad|draft';
/** Some models write the tag as `[THINK]` or `◁think▷`. */
const LANDMARK = `\\{\\s*"|(?:<|◁|\\[(?=/?think\\]))(/?)(?:${THINKING})(?:[>▷\\]]|\\s\\w+="[^"<>]*">)`;
const THINKING_BLOCK = /^(thinking|reasoning)/;

/** What tells a reply's own object from others in it. */
export interface Sought {
  /** The object has at least one of these keys. */
  keys: readonly string[];
  /** What the model was shown. An object that stands in there is a quotation. */
  shown: Json;
}

interface Spoken {
  objects: string[];
  /** The text round the objects. */
  prose: string;
}

function textOf(reply: Json): string {
  const stop = valueAt(reply, 'choices', 0, 'finish_reason') ?? valueAt(reply, 'stop_reason');
  if (stop === 'length' || stop === 'max_tokens') {
    throw invalidReply('it stops at the token limit, which judge.parameters can raise');
  }
  if (stop === 'content_filter' || stop === 'refusal') throw invalidReply(`it was cut short (${stop})`);
  const content = valueAt(reply, 'choices', 0, 'message', 'content') ?? valueAt(reply, 'content');
  const texts = Array.isArray(content)
    ? content
        .filter((block) => !THINKING_BLOCK.test(String(valueAt(block, 'type'))))
        .map((block) => valueAt(block, 'text'))
    : [content];
  const text = texts.filter((part) => typeof part === 'string').join('');
  if (!text) throw invalidReply('it holds no text');
  return text;
}

/** The text of the JSON object that opens at `start`, if it is one. */
function objectAt(text: string, start: number): string | undefined {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    if (text[at] === '"') at = closingQuote(text, at);
    else if (text[at] === '{') depth++;
    else if (text[at] === '}' && --depth === 0) {
      const source = text.slice(start, at + 1);
      return tryParseJson(source) === undefined ? undefined : source;
    }
  }
  return undefined;
}

/** What the model said outside its thinking. A tag inside a JSON string is only text. */
function spokenIn(text: string): Spoken {
  let spoken: Spoken = { objects: [], prose: '' };
  let depth = 0;
  let from = 0;
  const landmarks = new RegExp(LANDMARK, 'gi');
  for (let mark = landmarks.exec(text); mark; mark = landmarks.exec(text)) {
    const slash = mark[1];
    const source = slash === undefined ? objectAt(text, mark.index) : mark[0];
    if (source === undefined) continue;
    if (depth === 0) spoken.prose += text.slice(from, mark.index);
    from = mark.index + source.length;
    landmarks.lastIndex = from;
    if (slash === undefined) {
      if (depth === 0) spoken.objects.push(source);
    } else if (slash === '') depth++;
    else if (depth > 0) depth--;
    // Some servers put the opening tag in the prompt, so the reply has only the closing one.
    else spoken = { objects: [], prose: '' };
  }
  if (depth > 0) throw new JudgeFault('parse_failed', "the judge's reply never ends its thinking");
  return { ...spoken, prose: spoken.prose + text.slice(from) };
}

/** Without layout and escapes, so that JSON is found inside a JSON string. */
function squeezed(json: string): string {
  return json.replace(/\\+[nrt]?|\s/g, '');
}

function ownObjects({ objects, prose }: Spoken, { keys, shown }: Sought): string[] {
  // A key outside any object belongs to an answer whose JSON is broken.
  if (keys.some((key) => new RegExp(`["']${key}["']\\s*:|[{,]\\s*${key}\\s*:\\s*\\{`).test(prose))) return [];
  const record = squeezed(stringifyJson(shown));
  return objects.filter((source) => {
    const object = JSON.parse(source);
    const isQuoted = [source, JSON.stringify(object)].some((form) => record.includes(squeezed(form)));
    return !isQuoted && keys.some((key) => Object.hasOwn(object, key));
  });
}

/** The one JSON object that a chat reply gives as its answer. */
export function objectInChatReply(reply: Json, sought?: Sought): JsonObject {
  const text = textOf(reply);
  const whole = tryParseReplyJson(text);
  if (isObject(whole)) return whole;
  const spoken = spokenIn(text);
  const sources = sought ? ownObjects(spoken, sought) : spoken.objects;
  const objects = sources.map((source): JsonObject => JSON.parse(source));
  const [first] = objects;
  if (!first) throw new JudgeFault('parse_failed', "the judge's reply holds no JSON object of its own");
  if (objects.every((other) => canonicalJson(other) === canonicalJson(first))) return first;
  throw new JudgeFault('parse_failed', "the judge's reply holds several JSON objects that differ");
}

/** A model's numbers are doubles, however many digits it writes. */
export function tryParseReplyJson(text: string): Json | undefined {
  return tryParseJson(text) === undefined ? undefined : JSON.parse(text);
}
