import { isObject, type Json, type JsonObject } from '../../../base/json/value.js';
import { mapValues } from '../../../project/manifest/schema.js';

/** What Codex writes into its conversation that differs from one run, or one machine, to the next. */
export interface CodexNoise {
  /** The fields of an item that go. */
  itemFields: RegExp;
  /** The items whose `id` Codex made up, by their role or else their type. */
  ownItems: RegExp;
  /** Its first group is the folder that Codex works in. */
  folder: RegExp;
  /** In a text that matches `within`, each `part` goes. So the user's words and a command's output stay whole. */
  texts: { within: RegExp; part: RegExp }[];
}

const FOLDER_MARK = '\0folder';

const itemsOf = (request: Json): Json[] =>
  isObject(request) && Array.isArray(request.input) ? request.input : [];

/** The folder that Codex told the model about first. Each trial has a new one. */
export function codexFolder(request: Json, { folder }: CodexNoise): string | undefined {
  return itemsOf(request)
    .flatMap((item) => (isObject(item) && Array.isArray(item.content) ? item.content : []))
    .map((part) =>
      isObject(part) && typeof part.text === 'string' ? folder.exec(part.text)?.[1] : undefined,
    )
    .find(Boolean);
}

export function withoutCodexNoise(request: Json, noise: CodexNoise): Json {
  if (itemsOf(request).length === 0) return request;
  const folder = codexFolder(request, noise);
  const evenText = (text: string): string =>
    noise.texts.reduce(
      (rest, { within, part }) => (within.test(text) ? rest.replace(part, '') : rest),
      folder ? text.replaceAll(folder, FOLDER_MARK) : text,
    );
  const evenTexts = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(evenTexts);
    if (isObject(value)) return mapValues(value, evenTexts);
    return typeof value === 'string' ? evenText(value) : value;
  };
  const evenItem = (item: Json): Json => {
    if (!isObject(item)) return item;
    const isOwn = noise.ownItems.test(String(item.role ?? item.type));
    const kept = Object.entries(item).filter(([name]) =>
      name === 'id' ? !isOwn : !noise.itemFields.test(name),
    );
    return evenTexts(Object.fromEntries(kept));
  };
  return { ...(request as JsonObject), input: itemsOf(request).map(evenItem) };
}
