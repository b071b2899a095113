import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import type { Take } from '../../traffic/recordings/format.js';
import { momentAt, requestOf } from '../../traffic/recordings/stored-call.js';
import { PlayedTake } from '../../traffic/replay/played-take.js';
import type { SessionPlan } from '../session/plan.js';
import type { LoggedCall } from './logged-call.js';
import { entriesOfCalls } from './trajectory.js';

/** A take's calls as the proxy understands them, in the form that the journal would give. */
function loggedCalls(take: Take, { resolvers }: SessionPlan): LoggedCall[] {
  const played = new PlayedTake(take, { resolvers, refinedKey: ({ key }) => key });
  let clock = Date.parse(take.recordedAt);
  return take.calls.map((stored, position): LoggedCall => {
    const [call, request] = [played.callAt(position), requestOf(stored)];
    const response = played.answerAt(position)?.response;
    const { time: startedAt = clock, ms: durationMs = 0 } = momentAt(take, position) ?? {};
    clock = startedAt + durationMs;
    return {
      seq: position + 1,
      upstream: stored.upstream,
      protocol: call?.protocol.name ?? '',
      kind: call?.kind ?? 'tool',
      tool: (take.fixture && stored.tool) || (call?.tool ?? `${request.method} ${request.target}`),
      args: call?.args ?? {},
      aliases: call?.aliases,
      effect: call?.effect ?? 'write',
      decision: 'allow',
      outcome: response ? 'live' : 'failed',
      error: response ? undefined : 'it was sent, and no answer came',
      source: { recording: take.recording, take: take.id, call: position + 1 },
      startedAt,
      durationMs,
      request,
      response,
    };
  });
}

export async function takeEntries(take: Take, plan: SessionPlan): Promise<TrajectoryEntry[]> {
  const entries: TrajectoryEntry[] = [];
  for await (const entry of entriesOfCalls(loggedCalls(take, plan), take.id, () => plan.about))
    entries.push(entry);
  return entries;
}
