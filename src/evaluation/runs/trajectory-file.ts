import * as z from 'zod';
import { ChangeReader, changeSchema, type TextChange } from '../../base/changes/change.js';
import { sharableText, type TurnPart, worthwhileChanges } from '../../base/changes/change-writer.js';
import { ToolreelError } from '../../base/errors.js';
import { writeAtomically } from '../../base/files/atomic.js';
import { displayPath } from '../../base/files/display-path.js';
import { parseJsonText } from '../../base/files/document.js';
import { openStored, type StoredFormat, versionAfter } from '../../base/files/stored-format.js';
import { readBytes } from '../../base/files/text.js';
import { parseJsonBytes } from '../../base/json/bytes.js';
import {
  isObject,
  itemJson,
  type Json,
  type JsonObject,
  parseWrappedJson,
  stringifyJson,
  valueAt,
} from '../../base/json/value.js';
import {
  storedEntry,
  TRAJECTORY_FORMAT,
  type TrajectoryEntry,
  trajectoryEntrySchema,
} from '../../project/trajectory/entry.js';
import { RepeatedItems } from '../../project/trajectory/repeated-items.js';
import { sideValueSchema, withValuesAside, withValuesBack } from './side-values.js';

/** What a model's turn may repeat of earlier ones. `body` is the request's. */
const PARTS = ['args', 'body', 'result'] as const;
type Part = (typeof PARTS)[number];

const lineSchema = trajectoryEntrySchema.extend({
  changes: z.partialRecord(z.enum(PARTS), changeSchema).optional(),
  /** The result is that of the line's parent. */
  sameResult: z.boolean().optional(),
});
/** In version 2 a line may have `changes`, each of which stands for the JSON of a part that is left empty. */
const storedLine: StoredFormat<z.infer<typeof lineSchema>> = {
  upgrades: [...storedEntry.upgrades, (whole) => whole],
  schema: lineSchema,
};
const storedAside = { upgrades: storedLine.upgrades, schema: z.object({ aside: z.array(sideValueSchema) }) };
const SHARING_FORMAT = versionAfter(storedLine.upgrades);

/** `stringifyJson`, from the texts of the messages that earlier turns had. */
function turnJson(value: Json): string {
  if (!isObject(value)) return stringifyJson(value);
  const fields = Object.entries(value).flatMap(([name, field]) => {
    if (field === undefined) return [];
    return `${JSON.stringify(name)}:${Array.isArray(field) ? `[${field.map(itemJson).join(',')}]` : itemJson(field)}`;
  });
  return `{${fields.join(',')}}`;
}

function* textsOf(entries: readonly TrajectoryEntry[]): Generator<string | undefined> {
  for (const { kind, args, request, result } of entries) {
    const text = (part: TurnPart, value: Json | undefined): string | undefined =>
      kind === 'model' && value !== undefined ? sharableText(part, turnJson(value)) : undefined;
    const sent = text('request', args);
    yield* [sent, request?.body === args ? sent : text('request', request?.body), text('reply', result)];
  }
}

function withParts(entry: TrajectoryEntry, parts: Partial<Record<Part, Json>>): TrajectoryEntry {
  const { args = entry.args, body, result = entry.result } = parts;
  const request = entry.request && body !== undefined ? { request: { ...entry.request, body } } : {};
  return { ...entry, args: args as JsonObject, result, ...request };
}

function lineOf(entry: TrajectoryEntry, [args, body, result]: (TextChange | undefined)[]): object {
  if (!args && !body && !result) return entry;
  const emptied = withParts(entry, { args: args && {}, body: body && null, result: result && null });
  return { ...emptied, format: SHARING_FORMAT, changes: { args, body, result } };
}

/** A line is a whole entry, except for the turns of a long conversation with a model, and for large values. `dir` is the run's. */
export function writeTrajectoryFile(dir: string, file: string, entries: readonly TrajectoryEntry[]): void {
  const changes = worthwhileChanges(textsOf(entries));
  const results = new Map(changes.length > 0 ? entries.map(({ seq, result }) => [seq, result]) : []);
  const lines = entries.map((entry, at) => {
    const { seq, parent = seq, result } = entry;
    const own = changes.slice(at * PARTS.length, (at + 1) * PARTS.length);
    const isSame =
      parent < seq && results.has(parent) && stringifyJson(results.get(parent)) === stringifyJson(result);
    return isSame && !own.some(Boolean)
      ? { ...entry, format: SHARING_FORMAT, result: null, sameResult: true }
      : lineOf(entry, own);
  });
  const texts = lines.map((line) => {
    const small = withValuesAside(dir, line as JsonObject);
    return `${stringifyJson(small === line ? line : { ...small, format: SHARING_FORMAT })}\n`;
  });
  writeAtomically(file, texts);
}

/** Whole entries. */
export function readTrajectoryFile(dir: string, file: string): TrajectoryEntry[] {
  const [reader, repeats] = [new ChangeReader(), new RepeatedItems()];
  const results = new Map<number | undefined, Json>();
  function parentResult(place: string, { parent }: TrajectoryEntry): Json {
    if (results.has(parent)) return results.get(parent) as Json;
    const cause = `its result is that of call ${parent}, which is not before it`;
    throw new ToolreelError('invalid_file', `${displayPath(place)}: ${cause}`, 'Run the trial again.');
  }
  function entryOf(place: string, line: string): TrajectoryEntry {
    const parse = (text: string): Json => parseJsonText(place, text, parseWrappedJson);
    const parseTurn = (text: string): Json =>
      parseJsonText(place, text, () => parseJsonBytes(Buffer.from(text)));
    const small = parse(line);
    const whole = valueAt(small, 'aside')
      ? withValuesBack(dir, place, small, openStored(place, small, storedAside).aside)
      : small;
    const { changes, sameResult, ...stored } = openStored(place, whole, storedLine);
    const entry = { ...stored, format: TRAJECTORY_FORMAT };
    if (sameResult) return { ...entry, result: parentResult(place, entry) };
    if (!changes) return entry;
    const [args, body, result] = PARTS.map((part) => {
      const change = changes[part];
      return change && reader.read(change, `${displayPath(place)}: changes.${part}`);
    });
    const [parsedArgs, parsedResult] = [args && parseTurn(args.join('')), result && parse(result.join(''))];
    const isArgs = body?.length === args?.length && body?.every((line, at) => line === args?.[at]);
    const parsedBody = isArgs ? parsedArgs : body && parseTurn(body.join(''));
    return repeats.shareIn(
      withParts(entry, {
        args: isObject(parsedArgs) ? parsedArgs : undefined,
        body: parsedBody,
        result: parsedResult,
      }),
    );
  }
  const lines = readBytes(file).toString().split('\n');
  return lines.flatMap((line, index) => {
    if (!line.trim()) return [];
    const entry = entryOf(`${file}:${index + 1}`, line);
    results.set(entry.seq, entry.result);
    return [entry];
  });
}
