import { canonicalJson } from '../../base/json/canonical.js';
import type { Project } from '../../project/config/project.js';
import { argsChecker } from '../../project/manifest/check-args.js';
import { describeChange } from '../../project/manifest/diff.js';
import type { LiveApis } from '../../proxy/live/live-apis.js';
import type { SessionPlan } from '../../proxy/session/plan.js';
import type { Call } from '../../traffic/calls/call.js';
import { toolsText } from '../../traffic/calls/model/sent-tools.js';
import {
  isMadeWith,
  type Pin,
  pinHashes,
  type Recording,
  type Take,
} from '../../traffic/recordings/format.js';
import { currentPins } from '../../traffic/recordings/pins.js';
import { readHead, readRecording, recordingDir } from '../../traffic/recordings/read.js';
import type { IndexedTake, RecordedCall } from '../../traffic/replay/recorded.js';
import { describeRecordedCall, planUnder } from './recordings.js';
import { type SentToolsMove, sentToolsMove, withSentTools } from './repin-sent-tools.js';
import { withoutStale } from './stale-calls.js';
import { type Move, moveOf } from './tool-moves.js';

/** What moving one recording to today's tools would do. */
export interface Repinning {
  recording: Recording;
  pins: Pin[];
  takes: Take[];
  isCurrent: boolean;
  changes: string[];
  /** Recorded args that today's schemas refuse. */
  misfits: string[];
  dropped: RecordedCall[];
  stranded: RecordedCall[];
  /** Recorded turns of a model that is live in replay: they only pinned the old tools, and were never served. */
  droppedTurns: number;
  /** Whether the agent has run on it since its newest take. Undefined when no tools were sent to a model. */
  knowsSentTools: boolean | undefined;
  faults: string[];
}

function staleTest(
  { changes }: Move,
  sent: SentToolsMove | undefined,
  { index, resolvers }: SessionPlan,
): (call: Call) => boolean {
  const all = [...changes].flatMap(([upstream, found]) => found.map((change) => ({ ...change, upstream })));
  const reshaped = all.filter(({ kind, schemaChanged }) => schemaChanged || kind === 'removed');
  const tools = new Set(reshaped.map(({ upstream, tool }) => `${upstream} ${tool}`));
  // A model that was shown the old tools answered another question than the agent will ask now.
  const showedTools = (call: RecordedCall): boolean =>
    call.subject.kind === 'model' && toolsText(call.take.resolve(call)) !== '[]';
  const turnsAreStale = all.length > 0 && index.takes.some(({ calls }) => calls.some(showedTools));
  const isStaleTurn = ({ upstream }: Call): boolean =>
    sent?.changes.length ? !resolvers.get(upstream)?.upstream.liveInReplay : turnsAreStale;
  return (call) =>
    call.kind === 'model'
      ? isStaleTurn(call)
      : [call, ...call.aliases].some(({ tool }) => tools.has(`${call.upstream} ${tool}`));
}

function misfitsIn({ index, upstreams }: SessionPlan): string[] {
  const checkers = new Map(upstreams.map(({ name, manifest }) => [name, manifest && argsChecker(manifest)]));
  return [...index.answers.values()].flatMap(({ all: [recorded] }) => {
    if (recorded?.subject.kind !== 'tool') return [];
    const { upstream, tool, args } = recorded.take.resolve(recorded);
    const faults = checkers.get(upstream)?.(tool, args) ?? [];
    return faults.length > 0 ? [`${describeRecordedCall(recorded)}: ${faults.join('; ')}`] : [];
  });
}

export async function planRepin(
  project: Project,
  name: string,
  manifest: string | undefined,
  live: LiveApis,
): Promise<Repinning> {
  const pins = await currentPins(project, manifest, readHead(recordingDir(project, name))?.pins ?? []);
  const recording = readRecording(project, name, pins);
  const before = await planUnder(project, recording, recording.head.pins);
  live.credentials.learnFrom(before.index.identities);
  const move = await moveOf(recording, before.upstreams, pins, live);
  const after = await planUnder(project, { ...recording, takes: move.takes }, pins);
  const sent = await sentToolsMove(project, recording, before);
  const isStale = staleTest(move, sent, before);
  const isRepinned = pinHashes(pins).join() !== pinHashes(recording.head.pins).join();

  const cleaned = before.index.takes.map((old) => {
    const moved = after.index.takes[old.rank] as IndexedTake;
    // An interrupted repin has moved this one already.
    const isDone = isRepinned && isMadeWith(old.file, pins) && moved.file === old.file;
    const stale = isDone ? [] : old.calls.filter((call) => isStale(old.resolve(call)));
    return withoutStale(old, moved, new Set(stale.map(({ position }) => position)));
  });
  const changes = [...new Set([...move.changes.values(), sent?.changes ?? []].flat().map(describeChange))];
  const dropped = cleaned.flatMap((one) => one.dropped);
  const isServed = ({ subject }: RecordedCall): boolean =>
    !before.resolvers.get(subject.upstream)?.upstream.liveInReplay;
  const isCurrent = changes.length === 0 && canonicalJson(pins) === canonicalJson(recording.head.pins);
  return {
    recording,
    pins,
    takes: cleaned.map(({ take }) => ({
      ...(sent ? withSentTools(take, sent, before) : take),
      manifests: pinHashes(pins),
    })),
    isCurrent,
    changes,
    misfits: isCurrent ? [] : misfitsIn(after),
    dropped: dropped.filter(isServed),
    stranded: cleaned.flatMap((one) => one.stranded),
    droppedTurns: dropped.filter((call) => !isServed(call)).length,
    knowsSentTools: before.sentTools.names.length > 0 ? sent !== undefined : undefined,
    faults: move.faults,
  };
}
