import { type JsonSpan, spansIn } from '../../base/json/spans.js';
import { tryParseJson } from '../../base/json/value.js';
import { looksLikeJson } from '../calls/body.js';
import { decodeEscapes, decodePairPart, splitPair } from '../calls/pairs.js';

export type FieldPath = readonly (string | number)[];

/** One value in a message, with what stands around it. */
export interface MessageField {
  /** As text, with escapes undone. For a container, its JSON. */
  value: string;
  /** The nearest name above it. For a segment of a URL's path, the segment before it. */
  name: string;
  /** It leads through JSON and links inside strings as if they were not quoted. */
  path: FieldPath;
  /** A `compound` is a link or JSON text, whose parts are fields too. A `key` is a name that may itself be a value. */
  form: 'text' | 'number' | 'literal' | 'segment' | 'key' | 'compound' | 'container';
  /** The single values of the object that holds it, its own among them. */
  siblings: readonly MessageField[];
}

/** Gives the text to put in a field's place, or undefined to leave it. */
export type FieldEdit = (field: MessageField) => string | undefined;

type Splice = [start: number, end: number, replacement: string];

const NO_SIBLINGS: readonly MessageField[] = [];
const LINK = /^(https?:\/\/[^/\s]+|)(\/[^\s?#"<>]*)(?:\?([^\s#]*))?(#\S*)?$/;
const XML_TOKEN = /<(\/?)([\w.:-]+)[^<>]*?(\/?)>|<[!?][^<>]*>|[^<]+/g;
const XML_ESCAPES: [string, string][] = [
  ['&lt;', '<'],
  ['&gt;', '>'],
  ['&quot;', '"'],
  ['&#34;', '"'],
  ['&amp;', '&'],
];

/** DynamoDB wraps each value in its type. */
const TYPE_TAG = /^(S|N|B|SS|NS|L|M|BOOL)$/;

function nameAt(path: FieldPath): string {
  return String(path.findLast((step) => typeof step === 'string' && !TYPE_TAG.test(step)) ?? '');
}

function fieldAt(
  path: FieldPath,
  value: string,
  form: MessageField['form'],
  siblings = NO_SIBLINGS,
): MessageField {
  return { value, name: nameAt(path), path, form, siblings };
}

function spliced(text: string, splices: Splice[]): string {
  let [result, copied] = ['', 0];
  for (const [start, end, replacement] of splices.sort((a, b) => a[0] - b[0])) {
    result += text.slice(copied, start) + replacement;
    copied = end;
  }
  return result + text.slice(copied);
}

/** A text that holds JSON or is a link is edited part by part, and as a whole only if no part changes. */
export function editValue(field: MessageField, edit: FieldEdit): string {
  const { value, path } = field;
  const inner = looksLikeJson(value) ? editJson(value, edit, path) : editLink(value, edit, path);
  if (inner === undefined) return edit(field) ?? value;
  return inner === value ? (edit({ ...field, form: 'compound' }) ?? value) : inner;
}

export function editText(text: string, edit: FieldEdit, path: FieldPath): string {
  return editValue(fieldAt(path, text, 'text'), edit);
}

/** A query or a form. */
export function editPairs(text: string, edit: FieldEdit, path: FieldPath): string {
  const pairs = text.split('&').map(splitPair);
  const siblings: MessageField[] = [];
  for (const [name, raw] of pairs) {
    const steps = decodePairPart(name)
      .split(/[[\]]+/)
      .filter(Boolean);
    siblings.push(fieldAt([...path, ...steps], decodePairPart(raw), 'text', siblings));
  }
  const edited = text.split('&').map((pair, at) => {
    const field = siblings[at] as MessageField;
    const value = editValue(field, edit);
    return value === field.value ? pair : `${pairs[at]?.[0]}=${encodeURIComponent(value.toWellFormed())}`;
  });
  return edited.join('&');
}

/** A URL, or a path from the root. Undefined for any other text. */
export function editLink(text: string, edit: FieldEdit, path: FieldPath): string | undefined {
  const [, origin, route, query, fragment] = LINK.exec(text) ?? [];
  if (route === undefined) return undefined;
  const segments = route.split('/').map((raw, at, all) => {
    const value = decodeEscapes(raw);
    const field: MessageField = {
      value,
      name: all[at - 1] ?? '',
      path: [...path, at],
      form: 'segment',
      siblings: NO_SIBLINGS,
    };
    const edited = raw === '' ? value : (edit(field) ?? value);
    return edited === value ? raw : encodeURIComponent(edited.toWellFormed());
  });
  const asked = query === undefined ? '' : `?${editPairs(query, edit, [...path, '?'])}`;
  return origin + segments.join('/') + asked + (fragment ? editText(fragment, edit, [...path, '#']) : '');
}

/** Undefined when the text is not JSON. */
export function editJson(text: string, edit: FieldEdit, path: FieldPath): string | undefined {
  if (tryParseJson(text) === undefined) return undefined;
  const splices: Splice[] = [];
  const put = ([start, end]: JsonSpan, json: string): void => void splices.push([start, end, json]);
  const textAt = ([start, end]: JsonSpan): string => JSON.parse(text.slice(start, end));

  function fieldOf(span: JsonSpan, at: FieldPath, siblings: readonly MessageField[]): MessageField {
    const first = text.charAt(span[0]);
    if (first === '"') return fieldAt(at, textAt(span), 'text', siblings);
    const form = '[{'.includes(first) ? 'container' : 'tfn'.includes(first) ? 'literal' : 'number';
    return fieldAt(at, text.slice(...span), form, siblings);
  }

  function visit(span: JsonSpan, field: MessageField): void {
    const edited = field.form === 'text' ? editValue(field, edit) : (edit(field) ?? field.value);
    if (edited !== field.value) {
      const isBare = field.form !== 'text' && tryParseJson(edited) !== undefined;
      put(span, isBare ? edited : JSON.stringify(edited));
    } else if (text[span[0]] === '{') visitObject(span, field.path);
    else if (text[span[0]] === '[')
      for (const [at, item] of spansIn(text, span).entries())
        visit(item, fieldOf(item, field.path.concat(at), NO_SIBLINGS));
  }

  function visitObject(object: JsonSpan, at: FieldPath): void {
    const siblings: MessageField[] = [];
    const spans = spansIn(text, object);
    const members = spans.flatMap((key, place) => {
      if (place % 2 === 1) return [];
      const [name, span] = [textAt(key), spans[place + 1] as JsonSpan];
      const field = fieldOf(span, at.concat(name), siblings);
      if (field.form !== 'container') siblings.push(field);
      return { key, name, span, field };
    });
    // The id of a JSON-RPC message pairs it with its request, and names nothing else.
    const isEnvelope = siblings.some(({ name }) => name === 'jsonrpc');
    for (const { key, name, span, field } of members) {
      const renamed = edit({ ...field, value: name, form: 'key' });
      if (renamed !== undefined && renamed !== name) put(key, JSON.stringify(renamed));
      if (!(isEnvelope && name === 'id')) visit(span, field);
    }
  }

  const root: JsonSpan = [text.length - text.trimStart().length, text.trimEnd().length];
  visit(root, fieldOf(root, path, NO_SIBLINGS));
  return spliced(text, splices);
}

/** The text of each element is a field. Elements of one name are told apart as the items of a list are. */
export function editXml(text: string, edit: FieldEdit, path: FieldPath): string {
  const open = [{ path, siblings: [] as MessageField[], counts: new Map<string, number>() }];
  const found: [start: number, raw: string, field: MessageField][] = [];
  for (const { 0: raw, 1: closes, 2: name, 3: isEmpty, index } of text.matchAll(XML_TOKEN)) {
    const element = open.at(-1) as (typeof open)[0];
    if (closes && open.length > 1) open.pop();
    else if (name && !closes && !isEmpty) {
      const count = element.counts.get(name) ?? 0;
      element.counts.set(name, count + 1);
      open.push({ path: [...element.path, name, count], siblings: [], counts: new Map() });
    } else if (raw.trim()) {
      const siblings = (raw[0] === '<' ? element : (open.at(-2) ?? element)).siblings;
      const value = XML_ESCAPES.reduce(
        (plain, [escaped, character]) => plain.replaceAll(escaped, character),
        raw,
      );
      const field = fieldAt(
        [...element.path, ...(raw[0] === '<' ? [siblings.length] : [])],
        value,
        'text',
        siblings,
      );
      siblings.push(field);
      found.push([index, raw, field]);
    }
  }
  const splices = found.flatMap(([start, raw, field]): Splice[] => {
    const edited = editValue(field, edit);
    const escaped = raw[0] === '<' ? edited : edited.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
    return edited === field.value ? [] : [[start, start + raw.length, escaped]];
  });
  return spliced(text, splices);
}
