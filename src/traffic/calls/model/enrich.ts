import type { TrajectoryEntry } from '../../../project/trajectory/entry.js';
import type { AskedFacts } from './asked-entry.js';
import { withAskedCalls } from './call-tree.js';
import { runsNoModel } from './inference.js';
import { modelTurnsOf, type ReplyContext, withReplyFacts } from './replies.js';
import type { ToolRules } from './tool-rules.js';
import type { ModelTurn } from './turn.js';

export interface ModelContext extends ReplyContext {
  toolRules?: ToolRules;
}

/** An entry as the journal gives it: a model's turn has what the proxy noted of each call in its reply. */
export type JournalEntry = TrajectoryEntry & { asked?: readonly AskedFacts[] };

function isHousekeeping({ kind, request }: TrajectoryEntry): boolean {
  return kind === 'model' && request !== undefined && runsNoModel({ ...request, target: request.url });
}

/** The proxy rules on a background reply when it is fetched, and the reply belongs to the request that started it. */
function withRulingsAtStart(
  entries: readonly JournalEntry[],
  turns: readonly (ModelTurn | undefined)[],
): JournalEntry[] {
  const moved = [...entries];
  const starts = new Map<unknown, number>();
  for (const [index, { request, asked, withheld, error }] of entries.entries()) {
    const id = turns[index]?.reply.id;
    if (id) starts.set(id, index);
    if (turns[index] || !(asked || withheld)) continue;
    const start = request?.url
      .split(/[/?]/)
      .map((part) => starts.get(part))
      .find((at) => at !== undefined);
    if (start !== undefined) moved[start] = { ...(entries[start] as JournalEntry), asked, withheld, error };
  }
  return moved;
}

/** Adds what model traffic shows: each turn's usage, and after it the tool calls that it asked for. */
export function withModelTraffic(entries: readonly JournalEntry[], context: ModelContext): TrajectoryEntry[] {
  const turns = modelTurnsOf(entries, context);
  const ruled = withRulingsAtStart(entries, turns);
  const rows = ruled.map(
    ({ asked: _, ...entry }, index): TrajectoryEntry =>
      isHousekeeping(entry) ? { ...entry, kind: 'protocol' } : withReplyFacts(entry, turns[index], context),
  );
  const askedFacts = new Map(ruled.map(({ seq, asked = [] }) => [seq, asked]));
  return withAskedCalls(rows, turns, { toolRules: context.toolRules, askedFacts });
}
