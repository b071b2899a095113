import { canonicalJson } from '../../base/json/canonical.js';
import { type Json, tryParseJson } from '../../base/json/value.js';
import { succeeded, type TrajectoryEntry } from '../../project/trajectory/entry.js';
import type { ModelWords } from '../calls/model/api.js';
import { modelTurnsOf } from '../calls/model/replies.js';
import type { ModelTurn } from '../calls/model/turn.js';
import { NewMessages, type ToldMessage } from './news.js';

/** What a model's turn adds to the conversation. */
export interface ModelPart extends ModelWords {
  model: string | null;
  /** The messages that no earlier request held. A tool's result stands with its call instead. */
  told: ToldMessage[];
}

export interface ConversationStep {
  entry: TrajectoryEntry;
  /** The call that it was made for, and that it follows. */
  host?: TrajectoryEntry;
  /** How many calls it was made within. */
  depth: number;
  said?: ModelPart;
}

/** From what the user says to the agent's reply. Either is absent where nothing shows it. */
export interface ConversationTurn {
  input?: Json;
  steps: ConversationStep[];
  reply?: Json;
}

/** A turn as a trial knows it, from its case and the agent's output. */
export type KnownTurn = Omit<ConversationTurn, 'steps'>;

interface ReadStep extends ConversationStep {
  /** The model asked for no tool, so these may be the agent's last words. */
  isReply?: boolean;
  /** It carries the conversation on with the user's next words. */
  opensTurn?: boolean;
}

/** A reply that ran in the background comes with a poll, which the trajectory logs as `protocol`. */
function modelTurnsWithPolls(entries: readonly TrajectoryEntry[]): (ModelTurn | undefined)[] {
  const models = new Set(entries.flatMap(({ kind, upstream }) => (kind === 'model' ? upstream : [])));
  const isPoll = ({ kind, upstream }: TrajectoryEntry): boolean =>
    kind === 'protocol' && models.has(upstream);
  const read = entries.map((entry): TrajectoryEntry => (isPoll(entry) ? { ...entry, kind: 'model' } : entry));
  return modelTurnsOf(read, { upstreams: [] });
}

function readSteps(entries: readonly TrajectoryEntry[]): ReadStep[] {
  const turns = modelTurnsWithPolls(entries);
  const news = new NewMessages();
  let last: ReadStep | undefined;
  return entries.map((entry, at) => {
    const step: ReadStep = { entry, depth: 0 };
    const turn = entry.kind === 'model' ? turns[at] : undefined;
    if (turn) {
      const { api, request, reply, model } = turn;
      const messages = api.messagesIn(request);
      // A classifier's prompt may follow a reply too, but it brings no history along.
      const hasHistory =
        messages.some(({ role }) => role === 'assistant') ||
        ['previous_response_id', 'previous_interaction_id', 'conversation'].some((name) => request[name]);
      const isAnswer = Boolean(last?.isReply) && hasHistory && entry.parent === undefined;
      const told = news.among(messages, isAnswer);
      const { text, reasoning } = api.wordsIn(reply);
      step.said = { model, told, reasoning: reasoning.trim(), text: text.trim() };
      step.opensTurn = isAnswer && told.some(({ role }) => role === 'user');
      step.isReply =
        succeeded(entry) && step.said.text !== '' && api.callsIn(reply).every(({ result }) => result);
      news.noteReply(step.said.text);
    }
    // A tool that the provider ran is logged after the reply that it was part of.
    if (entry.kind !== 'protocol' && !(entry.via === 'model' && last?.isReply)) last = step;
    return step;
  });
}

/** The runner numbers a trial's turns. Anywhere else, only the model's traffic shows where one begins. */
function inTurns(steps: readonly ReadStep[], isNumbered: boolean): ReadStep[][] {
  const turns: (ReadStep[] | undefined)[] = [[]];
  for (const step of steps) {
    const at = isNumbered ? (step.entry.turn ?? 0) : turns.length - (step.opensTurn ? 0 : 1);
    turns[at] ??= [];
    turns[at].push(step);
  }
  return Array.from(turns, (turn) => turn ?? []);
}

/** Each call is followed by those that were made for it, also where calls ran side by side. */
function nested(steps: readonly ReadStep[]): ConversationStep[] {
  const children = new Map<number | undefined, ReadStep[]>([[undefined, []]]);
  for (const step of steps) {
    (children.get(step.entry.parent) ?? children.get(undefined))?.push(step);
    children.set(step.entry.seq, []);
  }
  const under = (host: TrajectoryEntry | undefined, depth: number): ConversationStep[] =>
    (children.get(host?.seq) ?? []).flatMap(({ entry, said }) => [
      { entry, host, depth, said },
      ...under(entry, depth + 1),
    ]);
  return under(undefined, 0);
}

function saysTheSame(text: string, value: Json | undefined): boolean {
  const spelling = (one: Json): string =>
    canonicalJson(typeof one === 'string' ? (tryParseJson(one) ?? one.trim()) : one);
  return value !== undefined && spelling(text) === spelling(value);
}

/** The user's words and the reply leave the model's turns that hold them, so that each is read once. */
function conversationTurn(steps: readonly ReadStep[], known: KnownTurn | undefined): ConversationTurn {
  const first = steps.find(({ said, entry }) => said && entry.parent === undefined)?.said;
  const last = steps.findLast(({ entry }) => entry.kind !== 'protocol' && entry.via !== 'model');
  const asked = first?.told.findLast(({ role }) => role === 'user');
  const { input, reply } = known ?? {
    input: asked?.text,
    reply: last?.isReply ? last.said?.text : undefined,
  };
  if (first) first.told = first.told.filter(({ role, text }) => role !== 'user' || !saysTheSame(text, input));
  if (last?.said && saysTheSame(last.said.text, reply)) last.said.text = '';
  return { input, steps: nested(steps), reply };
}

/** A trajectory in the order in which a person reads it. Every entry is one step of it. */
export function conversationOf(
  entries: readonly TrajectoryEntry[],
  known: readonly KnownTurn[] = [],
): ConversationTurn[] {
  const hasNumbers = entries.every(({ turn }) => turn !== undefined);
  const isNumbered =
    known.length === 1 || entries.some(({ turn }) => turn) || (known.length > 0 && hasNumbers);
  const turns = inTurns(readSteps(entries), isNumbered);
  // Where calls have no turn of their own, what is known is placed only if the count agrees.
  const placed = isNumbered || turns.length === known.length ? known : [];
  return Array.from({ length: Math.max(turns.length, placed.length) }, (_, at) =>
    conversationTurn(turns[at] ?? [], placed[at]),
  );
}
