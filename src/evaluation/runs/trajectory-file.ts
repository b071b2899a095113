import * as z from 'zod';
import { type Change, ChangeReader, changeSchema } from '../../base/changes/change.js';
import { sharableText, type TurnPart, worthwhileChanges } from '../../base/changes/change-writer.js';
import { writeAtomically } from '../../base/files/atomic.js';
import { displayPath } from '../../base/files/display-path.js';
import { parseJsonText } from '../../base/files/document.js';
import { openStored, type StoredFormat, versionAfter } from '../../base/files/stored-format.js';
import { readBytes } from '../../base/files/text.js';
import {
  isObject,
  type Json,
  type JsonObject,
  parseWrappedJson,
  stringifyJson,
} from '../../base/json/value.js';
import {
  storedEntry,
  TRAJECTORY_FORMAT,
  type TrajectoryEntry,
  trajectoryEntrySchema,
} from '../../project/trajectory/entry.js';
import { RepeatedItems } from '../../project/trajectory/repeated-items.js';

/** What a model's turn may repeat of earlier ones. `body` is the request's. */
const PARTS = ['args', 'body', 'result'] as const;
type Part = (typeof PARTS)[number];

const lineSchema = trajectoryEntrySchema.extend({
  changes: z.partialRecord(z.enum(PARTS), changeSchema).optional(),
});
/** In version 2 a line may have `changes`, each of which stands for the JSON of a part that is left empty. */
const storedLine: StoredFormat<z.infer<typeof lineSchema>> = {
  upgrades: [...storedEntry.upgrades, (whole) => whole],
  schema: lineSchema,
};

function* textsOf(entries: readonly TrajectoryEntry[]): Generator<string | undefined> {
  for (const { kind, args, request, result } of entries) {
    const text = (part: TurnPart, value: Json | undefined): string | undefined =>
      kind === 'model' && value !== undefined ? sharableText(part, stringifyJson(value)) : undefined;
    yield* [text('request', args), text('request', request?.body), text('reply', result)];
  }
}

function withParts(entry: TrajectoryEntry, parts: Partial<Record<Part, Json>>): TrajectoryEntry {
  const { args = entry.args, body, result = entry.result } = parts;
  const request = entry.request && body !== undefined ? { request: { ...entry.request, body } } : {};
  return { ...entry, args: args as JsonObject, result, ...request };
}

function lineOf(entry: TrajectoryEntry, [args, body, result]: (Change | undefined)[]): object {
  if (!args && !body && !result) return entry;
  const emptied = withParts(entry, { args: args && {}, body: body && null, result: result && null });
  return { ...emptied, format: versionAfter(storedLine.upgrades), changes: { args, body, result } };
}

/** A line is a whole entry, except for the turns of a long conversation with a model. */
export function writeTrajectoryFile(file: string, entries: readonly TrajectoryEntry[]): void {
  const changes = worthwhileChanges(textsOf(entries));
  const lines = entries.map((entry, at) =>
    lineOf(entry, changes.slice(at * PARTS.length, (at + 1) * PARTS.length)),
  );
  writeAtomically(
    file,
    lines.map((line) => `${stringifyJson(line)}\n`),
  );
}

/** Whole entries. */
export function readTrajectoryFile(file: string): TrajectoryEntry[] {
  const [reader, repeats] = [new ChangeReader(), new RepeatedItems()];
  function entryOf(place: string, line: string): TrajectoryEntry {
    const parse = (text: string): Json => parseJsonText(place, text, parseWrappedJson);
    const { changes, ...stored } = openStored(place, parse(line), storedLine);
    const entry = { ...stored, format: TRAJECTORY_FORMAT };
    if (!changes) return entry;
    const [args, body, result] = PARTS.map((part) => {
      const change = changes[part];
      return change && reader.read(change, `${displayPath(place)}: changes.${part}`).join('');
    });
    const [parsedArgs, parsedResult] = [args, result].map((text) => text && parse(text));
    const parsedBody = body === args ? parsedArgs : body && parse(body);
    return repeats.shareIn(
      withParts(entry, {
        args: isObject(parsedArgs) ? parsedArgs : undefined,
        body: parsedBody,
        result: parsedResult,
      }),
    );
  }
  const lines = readBytes(file).toString().split('\n');
  return lines.flatMap((line, index) => (line.trim() ? [entryOf(`${file}:${index + 1}`, line)] : []));
}
