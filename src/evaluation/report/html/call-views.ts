import { isUtf8 } from 'node:buffer';
import { isDeepStrictEqual } from 'node:util';
import { firstNames, lazyPartsOf } from '../../../base/json/large.js';
import { asText, isObject, type Json, type JsonObject, stringifyJson } from '../../../base/json/value.js';
import type { Miss, TrajectoryEntry } from '../../../project/trajectory/entry.js';
import { gistOf } from '../../../traffic/calls/protocols.js';
import { type Header, mediaTypeOf } from '../../../traffic/calls/wire.js';
import {
  type ConversationStep,
  conversationOf,
  type KnownTurn,
  type ModelPart,
} from '../../../traffic/conversation/conversation.js';
import { NewInRequests } from '../../../traffic/conversation/news.js';
import { writesRunAgain } from '../../runs/advice.js';
import type { Show, Shower } from './packs.js';
import type { BodyView, Calls, CallView, MissView, ModelView, Text, WireView } from './page.js';

const GIST_LENGTH = 200;

function sideOf(value: Json | undefined): string | undefined {
  return value === undefined ? undefined : stringifyJson(value);
}

function missView({ nearest, differences, ...miss }: Miss, show: Show): MissView {
  return {
    ...miss,
    nearest: nearest && { ...nearest, args: show(nearest.args) },
    differences: differences.map(({ path, recorded, sent }) => ({
      path,
      recorded: sideOf(recorded),
      sent: sideOf(sent),
    })),
  };
}

/** A trajectory holds bytes as `{ base64 }`. */
export function bodyView(value: Json, mediaType: string | undefined, { show, showBytes }: Shower): BodyView {
  const base64 = isObject(value) && firstNames(value, 2).length === 1 ? value.base64 : undefined;
  if (typeof base64 === 'string' && !mediaType?.includes('json') && isBinary(base64))
    return showBytes(base64, mediaType || undefined);
  const holdsBytes = typeof value === 'string' && value.includes('\0');
  return holdsBytes ? showBytes(Buffer.from(value).toString('base64'), mediaType || undefined) : show(value);
}

/** An API's own JSON may have that shape too, and must keep every character. */
function isBinary(base64: string): boolean {
  const bytes = Buffer.from(base64, 'base64');
  return bytes.toString('base64') === base64 && !isUtf8(bytes);
}

export function headText(firstLine: string, headers: readonly Header[]): string {
  return [firstLine, ...headers.map(([name, value]) => `${name}: ${value}`)].join('\n');
}

/** Comparing a lazy object would hold all its names. One that is the body is read with it. */
const isArgs = (body: Json, args: JsonObject): boolean =>
  lazyPartsOf(args) ? body === args : isDeepStrictEqual(body, args);

function requestView(entry: TrajectoryEntry, news: NewInRequests, shower: Shower): WireView | undefined {
  if (!entry.request) return undefined;
  const { method, url, body } = entry.request;
  const headers = Object.entries(entry.request.headers);
  const head = shower.show(headText(`${method} ${url}`, headers));
  const isModel = entry.kind === 'model';
  if (body === undefined || (!isModel && isArgs(body, entry.args))) return { head };
  return { head, body: bodyView(isModel ? news.of(body, entry.seq) : body, mediaTypeOf(headers), shower) };
}

function modelView({ model, told, reasoning, text }: ModelPart, show: Show): ModelView {
  return {
    model,
    told: told.map((message) => ({ ...message, text: show(message.text) })),
    reasoning: show(reasoning),
    text: show(text),
  };
}

function callView({ entry, said }: ConversationStep, news: NewInRequests, shower: Shower): CallView {
  const {
    format: _format,
    session: _session,
    startedAt: _at,
    aliases: _names,
    realMatches: _matches,
    ...own
  } = entry;
  const { args, result, request: _request, miss, ...facts } = own;
  const { show } = shower;
  const inner = entry.kind === 'tool' ? gistOf(result) : result;
  return {
    ...facts,
    // A model's args are its whole request again.
    args: show(entry.kind === 'model' ? {} : args),
    result: bodyView(result, undefined, shower),
    gist: inner === result ? undefined : asText(inner).slice(0, GIST_LENGTH),
    said: said && modelView(said, show),
    request: requestView(entry, news, shower),
    miss: miss && missView(miss, show),
  };
}

interface CallsOptions {
  known?: readonly KnownTurn[];
  /** What only a trial or a take can add to a call's view. */
  amend?(view: CallView, entry: TrajectoryEntry): CallView;
}

/** The one view of calls: of a trial, a session or a take. */
export function callsView(
  entries: readonly TrajectoryEntry[],
  shower: Shower,
  { known, amend = (view) => view }: CallsOptions = {},
): Calls {
  const turns = conversationOf(entries, known);
  const news = new NewInRequests();
  const shown = (value: Json | undefined): Text | undefined =>
    value === undefined ? undefined : shower.show(value);
  return {
    calls: turns.flatMap(({ steps }) => steps.map((step) => amend(callView(step, news, shower), step.entry))),
    turns: turns.map(({ input, steps, reply }) => ({
      input: shown(input),
      calls: steps.length,
      reply: shown(reply),
    })),
  };
}

export function recordAdvice(
  entries: readonly Pick<TrajectoryEntry, 'tool' | 'effect' | 'outcome'>[],
  command: string,
  tuneCommand: string,
): Calls['record'] {
  if (!entries.some(({ outcome }) => outcome === 'unrecorded')) return undefined;
  return { command, tuneCommand, writes: writesRunAgain(entries) };
}
