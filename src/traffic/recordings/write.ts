import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { TEMPORARY_SUFFIX, writeAtomically } from '../../base/files/atomic.js';
import { canonicalJson } from '../../base/json/canonical.js';
import { stringifyJson } from '../../base/json/value.js';
import { protocolNamed } from '../calls/protocols.js';
import type { HiddenValue } from '../secrets/hidden.js';
import { writeCallsFile } from './calls-file.js';
import { exploredPath, writeVisits } from './explored.js';
import {
  HEAD_FILE,
  pinHashes,
  type RecordedUpstream,
  type RecordingHead,
  TAKE_FORMAT,
  TAKES_FOLDER,
  type Take,
  type TakeFile,
} from './format.js';
import { hiddenIn } from './hidden-values.js';
import { listingChanges, listingPins, listPagesIn } from './listings.js';
import { exploredFiles, readHead, readTake, readVisits, takeIds, takePath } from './read.js';
import { withSharedCalls } from './shared-calls.js';
import { withSharedTurns } from './shared-turns.js';
import { withBodiesAside } from './side-bodies.js';
import { type SideFiles, tidySideFiles } from './side-files.js';
import { type AnsweredCall, storeCall } from './stored-call.js';
import { takeText } from './take-text.js';

/** Where a take goes. It is plain data, so that the journal can keep it for recovery. */
export interface TakeDestination {
  name: string;
  dir: string;
  head: RecordingHead;
  now: string;
  /** The file's name. It is random, so that two branches or processes never choose the same. */
  id: string;
  /** Takes to delete once this one is written. */
  replaces?: string[];
  /** Takes to delete as well, if they were made with other tools than this one. */
  outdates?: string[];
  /** `dir` is outside the recordings. */
  isSetAside?: boolean;
  case?: string;
  /** It is a visit of `explore`, and joins the file of this name. */
  explored?: string;
  hidden?: HiddenValue[];
  imported?: boolean;
  fixture?: boolean;
}

export function newTakeId(): string {
  return randomBytes(5).toString('hex');
}

export function writeTake(dir: string, head: RecordingHead, take: Take): void {
  const { calls, moments = [], recording: _name, id, ...fields } = take;
  const path = takePath(dir, id);
  const files: SideFiles = new Map();
  const small = withSharedTurns(calls, head).map((call) => withBodiesAside(call, files));
  writeCallsFile(dir, path, takeText(fields, withSharedCalls(path, small, files), { moments }), files);
}

export function writeHead(dir: string, head: RecordingHead): void {
  writeAtomically(join(dir, HEAD_FILE), `${stringifyJson(head, 2)}\n`, { flush: true });
}

export function buildTake(plan: TakeDestination, answered: Iterable<AnsweredCall>, recordedAt: string): Take {
  const stored = Array.from(answered, storeCall);
  const used = new Set(stored.map(([call]) => call.upstream));
  const origins = plan.head.upstreams.flatMap(({ name, url }) =>
    url && (used.has(name) || !plan.imported) ? [[name, new URL(url).origin]] : [],
  );
  const file: TakeFile = {
    format: TAKE_FORMAT,
    recordedAt,
    now: plan.now,
    manifests: pinHashes(plan.head.pins),
    origins: Object.fromEntries(origins),
    case: plan.case,
    hidden: hiddenIn(
      stored.map(([call]) => call),
      plan.hidden ?? [],
    ),
    imported: plan.imported,
    fixture: plan.fixture,
    calls: stored.map(([call]) => call),
    moments: stored.map(([, moment]) => moment),
  };
  return { ...file, recording: plan.name, id: plan.id };
}

function removeLeftovers(dir: string, id: string): void {
  const folder = join(dir, TAKES_FOLDER);
  for (const file of existsSync(folder) ? readdirSync(folder) : []) {
    if (file.startsWith(`.${id}.`) && file.endsWith(TEMPORARY_SUFFIX))
      rmSync(join(folder, file), { force: true });
  }
}

/** An upstream that was given as a plain URL is written down under its protocol's kind once that is all it spoke. */
function withSeenKind(upstream: RecordedUpstream, calls: readonly AnsweredCall[]): RecordedUpstream {
  const own = upstream.kind === 'http' ? calls.filter((call) => call.upstream === upstream.name) : [];
  const [spoken, ...others] = new Set(own.map(({ protocol }) => protocolNamed(protocol ?? '')));
  return spoken?.upstreamKind && others.length === 0 ? { ...upstream, kind: spoken.upstreamKind } : upstream;
}

/** An upstream that needs no config, as the agent's functions, is written down once it has been called. */
function unlisted(listed: readonly RecordedUpstream[], calls: readonly AnsweredCall[]): RecordedUpstream[] {
  const protocols = new Map(calls.map(({ upstream, protocol = '' }) => [upstream, protocol]));
  return [...protocols].flatMap(([name, protocol]) => {
    const kind = protocolNamed(protocol).upstreamKind;
    return kind && !listed.some((known) => known.name === name) ? [{ name, kind }] : [];
  });
}

function listsOtherTools(
  { name, dir }: TakeDestination,
  head: RecordingHead,
  take: Take,
  ids: string[],
): boolean {
  if (listPagesIn(take).size === 0) return false;
  const earlier = ids.flatMap((id) => {
    try {
      return readTake(name, dir, head, id);
    } catch {
      // A damaged take pins nothing, and must not cost this one.
      return [];
    }
  });
  return listingChanges(listingPins(earlier, head.pins), take).length > 0;
}

function headWith(
  plan: TakeDestination,
  earlier: RecordingHead | undefined,
  calls: readonly AnsweredCall[],
): RecordingHead {
  const others =
    earlier?.upstreams.filter(({ name }) => !plan.head.upstreams.some((own) => own.name === name)) ?? [];
  const listed = [...plan.head.upstreams.map((own) => withSeenKind(own, calls)), ...others];
  return { ...plan.head, upstreams: [...listed, ...unlisted(listed, calls)] };
}

/** Adds a visit of `explore` to its file; doing so again after a crash gives the same file. */
export function saveVisit(
  plan: TakeDestination & { explored: string },
  calls: readonly AnsweredCall[],
  recordedAt: string,
): Take {
  const { name, dir, explored } = plan;
  const visit = { ...buildTake(plan, calls, recordedAt), explored };
  const earlier = readHead(dir);
  const head = {
    ...headWith(plan, earlier, calls),
    ...(takeIds(dir).length > 0 && { pins: earlier?.pins ?? [] }),
  };
  if (canonicalJson(head) !== canonicalJson(earlier)) writeHead(dir, head);
  const others = exploredFiles(dir).includes(explored) ? readVisits(name, dir, explored) : [];
  writeVisits(dir, explored, [...others.filter(({ id }) => id !== visit.id), visit]);
  return visit;
}

/** What was explored belongs to the world of the takes that `--fresh` has replaced. */
function removeExplored({ name, dir, case: caseId }: TakeDestination): void {
  const isShared = takeIds(dir).length > 1 && caseId !== undefined;
  const isAnothers = (file: string): boolean => {
    try {
      return readVisits(name, dir, file).some((visit) => visit.case !== caseId);
    } catch {
      // `--fresh` is the cure for a damaged file.
      return false;
    }
  };
  for (const file of exploredFiles(dir)) if (!isShared || !isAnothers(file)) rmSync(exploredPath(dir, file));
}

/**
 * Writes a take; doing so again after a crash gives the same files. A take never joins takes of another manifest:
 * it then becomes a recording of its own, and the result says under which name.
 */
export function saveTake(plan: TakeDestination, answered: Iterable<AnsweredCall>, recordedAt: string): Take {
  const { dir, id, replaces, outdates = [] } = plan;
  const calls = [...answered];
  const take = buildTake(plan, calls, recordedAt);
  const staying = takeIds(dir).filter((other) => !replaces?.includes(other));
  const earlier = staying.length > 0 ? readHead(dir) : undefined;
  if (
    earlier &&
    (pinHashes(earlier.pins).join() !== take.manifests.join() ||
      listsOtherTools(plan, earlier, take, staying))
  ) {
    const elsewhere =
      staying.every((other) => other === id || outdates.includes(other)) && replaces
        ? { replaces: [...replaces, ...staying] }
        : { name: `${plan.name}-${id}`, dir: `${dir}-${id}`, replaces: undefined };
    return saveTake({ ...plan, ...elsewhere }, calls, recordedAt);
  }
  const head = headWith(plan, earlier, calls);

  removeLeftovers(dir, id);
  // A take that is added needs its head first; one that replaces must be safe before anything old changes.
  if (replaces) writeTake(dir, head, take);
  if (canonicalJson(head) !== canonicalJson(earlier)) writeHead(dir, head);
  if (!replaces) writeTake(dir, head, take);
  for (const old of replaces ?? []) if (old !== id) rmSync(takePath(dir, old), { force: true });
  if (replaces) {
    removeExplored(plan);
    tidySideFiles(dir);
  }
  return take;
}
