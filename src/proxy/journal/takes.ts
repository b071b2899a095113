import { protocolNamed } from '../../traffic/calls/protocols.js';
import { isPassingFault } from '../../traffic/calls/wire.js';
import type { Take } from '../../traffic/recordings/format.js';
import { type AnsweredCall, recountOverlaps } from '../../traffic/recordings/stored-call.js';
import { saveTake, saveVisit, type TakeDestination } from '../../traffic/recordings/write.js';
import { isRateLimit } from '../../traffic/values/rate-limits.js';
import type { CallWithoutArgs } from './logged-call.js';

/**
 * The calls of a session that belong in a take: those that the API answered, and the unanswered writes that may have
 * changed what came after. Whatever Toolreel made up stays out.
 */
export function answeredCalls(logged: Iterable<CallWithoutArgs>): AnsweredCall[] {
  const kept: (AnsweredCall & { position: number; overlaps: number })[] = [];
  let lastAnswered = 0;
  for (const {
    seq,
    upstream,
    tool,
    request,
    response: answer,
    effect,
    inDoubt,
    answeredAfter,
    protocol,
    at,
    startedAt,
    kind,
    parent,
    inWorkspace,
  } of logged) {
    // Replay never sees what a function or command sent, though a login or a handshake may outlive it.
    if (inWorkspace || (parent !== undefined && kind !== 'protocol')) continue;
    const response = answer?.dropped ? undefined : answer;
    if (!response && !((inDoubt || answer) && effect === 'write')) continue;
    if (response) lastAnswered = Math.max(answeredAfter ?? seq, lastAnswered);
    kept.push({
      upstream,
      tool,
      request,
      response,
      protocol,
      at,
      time: startedAt,
      position: seq,
      overlaps: (answeredAfter ?? Number.MAX_SAFE_INTEGER) - seq,
    });
  }
  const relevant = kept.filter(({ response, position }) => response || position <= lastAnswered);
  const overlaps = recountOverlaps(relevant);
  return relevant.map((call, index) => ({ ...call, overlaps: overlaps[index] }));
}

/** Whether an agent that sent this call of `explore` in the same state would get the same answer. */
export function holdsForAgents({ response, protocol, seq, answeredAfter }: CallWithoutArgs): boolean {
  if (!response || response.unfinished || isPassingFault(response) || response.status === 401) return false;
  if (response.dropped || isRateLimit(response)) return false;
  // Calls go one at a time, so one that overlaps is Toolreel's refusal to answer a server's question.
  return answeredAfter === seq && !protocolNamed(protocol).resultOf?.(response).isInterim;
}

/** A visit keeps no handshake of Toolreel's own, and ends at a write whose effect is unknown. */
function visitCalls(logged: readonly CallWithoutArgs[]): AnsweredCall[] {
  const isAboutData = ({ kind, protocol, tool }: CallWithoutArgs): boolean =>
    kind === 'tool' || protocolNamed(protocol).readsData?.(tool) === true;
  const sent = logged.filter((call) => call.outcome !== 'blocked' && isAboutData(call));
  const end = sent.findIndex((call) => call.effect === 'write' && !holdsForAgents(call));
  return answeredCalls(sent.slice(0, end === -1 ? undefined : end).filter(holdsForAgents));
}

/** Undefined when the API answered no call. */
export function saveSessionTake(
  plan: TakeDestination,
  logged: Iterable<CallWithoutArgs>,
  recordedAt: string,
): Take | undefined {
  const all = [...logged];
  const { explored } = plan;
  const calls = explored ? visitCalls(all) : answeredCalls(all);
  const hidden = all.flatMap((call) => call.hidden ?? []);
  const isRun = calls.some(({ tool, protocol = '' }) => !protocolNamed(protocol).isProbe?.(tool));
  if (!isRun) return undefined;
  return explored
    ? saveVisit({ ...plan, hidden, explored }, calls, recordedAt)
    : saveTake({ ...plan, hidden }, calls, recordedAt);
}
