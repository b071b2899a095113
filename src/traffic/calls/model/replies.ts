import { valueAt } from '../../../base/json/value.js';
import type { ModelPrices } from '../../../project/config/proxy.js';
import { succeeded, type TrajectoryEntry } from '../../../project/trajectory/entry.js';
import { isUnderWay, type ModelTurn, modelTurnOf, UNKNOWN_SHAPE } from './turn.js';
import { usageOf } from './usage.js';

export interface ReplyContext {
  /** An upstream's URL tells whose prices apply. */
  upstreams: readonly { name: string; url?: string }[];
  modelPrices?: ModelPrices;
}

/** A stream that broke off still gave the agent its beginning. */
const gaveReply = ({ status }: TrajectoryEntry): boolean => status !== null && status < 300;

function turnOf(entry: TrajectoryEntry, { upstreams }: ReplyContext): ModelTurn | undefined {
  if (!entry.request) return undefined;
  const { url, body } = entry.request;
  const base = upstreams.find(({ name }) => name === entry.upstream)?.url;
  // A refused request still carries the results of earlier calls.
  return modelTurnOf((base ? new URL(base).origin : '') + url, body, gaveReply(entry) ? entry.result : null);
}

/**
 * The turn of each entry of kind `model` that has one. A reply that ran in the background belongs to the request that
 * started it: `POST /responses` gives "queued", the third `GET /responses/r1` gives the calls, and the POST's turn has
 * them. The polls have no turn, so a reply counts once however often it is fetched.
 */
export function modelTurnsOf(
  entries: readonly TrajectoryEntry[],
  context: ReplyContext,
): (ModelTurn | undefined)[] {
  const byId = new Map<unknown, ModelTurn>();
  const turns = entries.map((entry) => {
    const turn = entry.kind === 'model' ? turnOf(entry, context) : undefined;
    const started = turn?.fetches === undefined ? undefined : byId.get(turn.fetches);
    if (!turn || (turn.fetches && !gaveReply(entry))) return undefined;
    if (!started) {
      byId.set(turn.fetches ?? turn.reply.id, turn);
      return turn;
    }
    const { reply, error, unread, model } = turn;
    if (isUnderWay(started) && entry.result !== null)
      Object.assign(started, {
        reply: { ...started.reply, ...reply },
        error,
        unread,
        model: model ?? started.model,
      });
    return undefined;
  });
  for (const turn of turns) {
    const isLeftRunning =
      turn && isUnderWay(turn) && !turn.error && (!turn.isStreamed || turn.request.background);
    if (isLeftRunning) turn.unread ??= 'the reply ran in the background, and its end was never fetched';
  }
  return turns;
}

/** The entry of a request that ran a model, with what its reply shows: usage, an error, or that it cannot be read. */
export function withReplyFacts(
  entry: TrajectoryEntry,
  turn: ModelTurn | undefined,
  { modelPrices }: ReplyContext,
): TrajectoryEntry {
  if (entry.kind !== 'model' || !gaveReply(entry)) return entry;
  const holdsNoReply = entry.result === null || valueAt(entry.result, 'access_token') !== undefined;
  if (!turn) return holdsNoReply ? entry : { ...entry, unread: UNKNOWN_SHAPE };
  const { error, unread } = turn;
  const time = entry.startedAt ? new Date(entry.startedAt) : undefined;
  return {
    ...entry,
    ...(error && { isError: true, error }),
    ...(unread && { unread }),
    ...(succeeded(entry) && { usage: usageOf(turn, { time, ownPrices: modelPrices }) }),
  };
}
