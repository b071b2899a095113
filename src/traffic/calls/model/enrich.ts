import { succeeded, TRAJECTORY_FORMAT, type TrajectoryEntry } from '../../../project/trajectory/entry.js';
import { callsSeenIn, type SeenCall } from './asked-calls.js';
import { notProxied } from './same-call.js';
import { classify, type ToolRules } from './tool-rules.js';
import { type ModelTurn, modelTurnOf } from './turn.js';
import { usageOf } from './usage.js';

export interface ModelContext {
  /** An upstream's URL tells whose prices apply. */
  upstreams: readonly { name: string; url?: string }[];
  toolRules?: ToolRules;
}

const RUNS_NO_MODEL =
  /(?:count[-_]?tokens|:computeTokens|\/(?:input_tokens|(?:de)?tokenize|token|cancel|api\/show))(?:\?|$)/i;

/** Listing models, counting tokens and logging in are free, and no step of the agent's. */
function isHousekeeping({ kind, request }: TrajectoryEntry): boolean {
  if (kind !== 'model' || !request) return false;
  return request.method === 'GET' || RUNS_NO_MODEL.test(request.url);
}

function turnOf(entry: TrajectoryEntry, context: ModelContext): ModelTurn | undefined {
  if (entry.kind !== 'model' || !entry.request) return undefined;
  const { url, body } = entry.request;
  const base = context.upstreams.find(({ name }) => name === entry.upstream)?.url;
  // A refused request still carries the results of earlier calls.
  return modelTurnOf((base ? new URL(base).origin : '') + url, body, succeeded(entry) ? entry.result : null);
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
  const turns = entries.map((entry) => turnOf(entry, context));
  const rows = entries.map((entry, index): TrajectoryEntry[] => {
    const turn = turns[index];
    if (isHousekeeping(entry)) return [{ ...entry, kind: 'protocol' }];
    if (!turn || !succeeded(entry)) return [entry];
    return [{ ...entry, usage: usageOf(turn, entry.startedAt ? new Date(entry.startedAt) : undefined) }];
  });
  for (const call of notProxied(callsSeenIn(turns), entries)) {
    rows[call.askedAt]?.push(entryOf(call, entries[call.askedAt] as TrajectoryEntry, context));
  }
  const first = entries[0]?.seq ?? 1;
  return rows.flat().map((entry, index) => ({ ...entry, seq: first + index }));
}
