import { rmSync } from 'node:fs';
import { preview } from '../../base/json/differences.js';
import type { Project } from '../../project/config/project.js';
import { type PlanOptions, planSessions, type SessionPlan } from '../../proxy/session/plan.js';
import { PROTOCOLS } from '../../traffic/calls/protocols.js';
import { writeVisits } from '../../traffic/recordings/explored.js';
import type { Pin, Recording, StoredCall, Take } from '../../traffic/recordings/format.js';
import { hasAnswers, recordingDir, recordingNames, takePath } from '../../traffic/recordings/read.js';
import { recountOverlaps } from '../../traffic/recordings/stored-call.js';
import { writeTake } from '../../traffic/recordings/write.js';
import type { IndexedTake, RecordedCall } from '../../traffic/replay/recorded.js';

/** The names given, or else every recording that has a take. */
export function namesOrAll(project: Project, given: readonly string[]): string[] {
  if (given.length > 0) return [...new Set(given)];
  return recordingNames(project).filter((name) => hasAnswers(recordingDir(project, name)));
}

/** A recording as today's config reads it under these pins, which need not be its own. */
export function planUnder(
  project: Project,
  recording: Recording,
  pins: Pin[],
  options: Partial<PlanOptions> = {},
): Promise<SessionPlan> {
  const given = { recordings: [recording], pins };
  return planSessions(project, { mode: 'replay', ...options, recordings: [recording.name], given });
}

export function describeRecordedCall(recorded: RecordedCall): string {
  const { tool, args, kind } = recorded.take.resolve(recorded);
  return kind === 'tool' ? `${tool} ${preview(args, 100)}` : tool;
}

/** The take with only the calls at the positions that `stays` picks. */
export function withCallsAt(take: Take, stays: (position: number) => boolean): Take {
  const kept = take.calls
    .map((call, position) => ({ call, position, overlaps: call.overlaps ?? 0 }))
    .filter(({ position }) => stays(position));
  const overlaps = recountOverlaps(kept);
  const moments = take.moments?.length === take.calls.length ? take.moments : [];
  return {
    ...take,
    calls: kept.map(({ call }, index) => ({ ...call, overlaps: overlaps[index] || undefined })),
    moments: kept.map(({ position }) => moments[position] ?? {}),
  };
}

function rewriteVisits({ dir, explored: before = [] }: Recording, visits: readonly Take[]): void {
  for (const file of new Set(before.map(({ explored }) => explored as string))) {
    const own = visits.filter(({ explored }) => explored === file);
    if (own.some((visit) => !before.includes(visit))) writeVisits(dir, file, own);
  }
}

/** Saves a new version of each take, oldest first, and deletes those left empty. Every step leaves a sound recording. */
export function rewriteTakes(recording: Recording, all: readonly Take[]): void {
  const { dir, head, takes: before } = recording;
  const takes = all.filter(({ explored }) => !explored);
  rewriteVisits(recording, all);
  const filled = takes.filter(({ calls }) => calls.length > 0);
  // With no take at all the recording would be gone, and with it the upstreams that recording again needs.
  const [oldest, ...others] = filled.length > 0 ? filled : takes.slice(0, 1);
  if (!oldest) return;
  // The oldest take sets TOOLREEL_NOW.
  const { now } = before[0] as Take;
  const kept = [oldest.now === now ? oldest : { ...oldest, now }, ...others];
  for (const take of kept) if (!before.includes(take)) writeTake(dir, head, take);
  for (const { id } of before.toReversed())
    if (!kept.some((take) => take.id === id)) rmSync(takePath(dir, id));
}

/** Whether some calls of the take make sense only together, so that no single one can be taken out. */
export function isInterwoven({ unfolded, file }: IndexedTake): boolean {
  return [...unfolded].some(([position, call]) =>
    PROTOCOLS.some(({ takes }) => takes?.dependsOnOthers(file.calls[position] as StoredCall, call)),
  );
}
