import { protocolNamed } from '../../traffic/calls/protocols.js';
import type { Take } from '../../traffic/recordings/format.js';
import { type AnsweredCall, recountOverlaps } from '../../traffic/recordings/stored-call.js';
import { saveTake, type TakeDestination } from '../../traffic/recordings/write.js';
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
    response,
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
    if (!response && !(inDoubt && effect === 'write')) continue;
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

/** Undefined when the API answered no call. */
export function saveSessionTake(
  plan: TakeDestination,
  logged: Iterable<CallWithoutArgs>,
  recordedAt: string,
): Take | undefined {
  const all = [...logged];
  const calls = answeredCalls(all);
  const hidden = all.flatMap((call) => call.hidden ?? []);
  const isRun = calls.some(({ tool, protocol = '' }) => !protocolNamed(protocol).isProbe?.(tool));
  return isRun ? saveTake({ ...plan, hidden }, calls, recordedAt) : undefined;
}
