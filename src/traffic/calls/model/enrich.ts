import { TRAJECTORY_FORMAT, type TrajectoryEntry } from '../../../project/trajectory/entry.js';
import { callsSeenIn, type SeenCall } from './asked-calls.js';
import { modelTurnsOf, type ReplyContext, withReplyFacts } from './replies.js';
import { notProxied } from './same-call.js';
import { classify, type ToolRules } from './tool-rules.js';

export interface ModelContext extends ReplyContext {
  toolRules?: ToolRules;
}

const RUNS_NO_MODEL =
  /(?:count[-_]?tokens|:computeTokens|\/(?:input_tokens|(?:de)?tokenize|token|cancel|api\/show))(?:\?|$)/i;

/** Listing models, counting tokens and logging in are free, and no step of the agent's. */
function isHousekeeping({ kind, request }: TrajectoryEntry): boolean {
  if (kind !== 'model' || !request) return false;
  return request.method === 'GET' || RUNS_NO_MODEL.test(request.url);
}

function entryOf(
  { tool, args, result }: SeenCall,
  turn: TrajectoryEntry,
  context: ModelContext,
): TrajectoryEntry {
  const call = { upstream: turn.upstream, kind: 'tool' as const, tool, args };
  const answer: Pick<TrajectoryEntry, 'outcome' | 'status' | 'result' | 'isError' | 'error'> = result
    ? { outcome: 'live', status: 200, result: result.value, ...(result.isError && { isError: true }) }
    : { outcome: 'failed', status: null, result: null, error: 'no result was sent back to the model' };
  const { effect, decision } = classify(call, context.toolRules);
  return {
    format: TRAJECTORY_FORMAT,
    session: turn.session,
    seq: 0,
    ...call,
    effect,
    decision,
    ...answer,
    via: 'model',
  };
}

/** Adds what model traffic shows: each turn's usage, and after it the tool calls that only the model saw. */
export function withModelTraffic(
  entries: readonly TrajectoryEntry[],
  context: ModelContext,
): TrajectoryEntry[] {
  const turns = modelTurnsOf(entries, context);
  const rows = entries.map((entry, index): TrajectoryEntry[] => {
    if (isHousekeeping(entry)) return [{ ...entry, kind: 'protocol' }];
    return [withReplyFacts(entry, turns[index], context)];
  });
  for (const call of notProxied(callsSeenIn(turns), entries)) {
    rows[call.askedAt]?.push(entryOf(call, entries[call.askedAt] as TrajectoryEntry, context));
  }
  const first = entries[0]?.seq ?? 1;
  return rows.flat().map((entry, index) => ({ ...entry, seq: first + index }));
}
