import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { canonicalJson } from '../../base/json/canonical.js';
import { objectAt } from '../../base/json/paths.js';
import { bodyValue } from '../calls/body.js';
import { PROTOCOLS, resultOf } from '../calls/protocols.js';
import { writeCallsFile } from './calls-file.js';
import { EXPLORED_FOLDER, type ExploredFile, type Moment, type StoredCall, type Take } from './format.js';
import { withBodiesAside } from './side-bodies.js';
import type { SideFiles } from './side-files.js';
import { momentAt, requestOf, responseOf } from './stored-call.js';
import { takeText } from './take-text.js';

/*
 * `explore` makes visits to a sandbox. Each begins at the first state, so replay reads it as a take. Most answers are
 * the same in every state, so the visits of one file share their calls:
 *
 *   calls    0: GET /users/1   1: GET /orders/7 -> paid   2: POST /orders/7/refund   3: GET /orders/7 -> refunded
 *   visits   [0, 1, 2, 0, 3]
 */

export function exploredPath(dir: string, file: string): string {
  return join(dir, EXPLORED_FOLDER, `${file}.json`);
}

/** Each visit as a take of its own. */
export function visitsIn(recording: string, file: string, { visits, ...shared }: ExploredFile): Take[] {
  return visits.map(({ calls: positions, ...own }) => ({
    ...shared,
    ...own,
    calls: positions.map((position) => shared.calls[position] as StoredCall),
    moments: positions.map((position) => momentAt(shared, position) ?? {}),
    recording,
    explored: file,
  }));
}

/** Equal for two calls that can stand for each other. On a connection each has a number, which replay replaces. */
function samenessOf(visit: Take, position: number): string {
  const stored = visit.calls[position] as StoredCall;
  const protocol = PROTOCOLS.find(({ takes }) => takes?.mayOwn(stored));
  const response = protocol && responseOf(visit, position);
  if (!protocol || !response) return JSON.stringify(stored);
  const { body, headers, target } = requestOf(stored);
  const { id: _id, ...message } = objectAt(bodyValue(body, headers));
  const { value } = resultOf(protocol, response);
  return canonicalJson([stored.upstream, target, headers, message, response.status, value]);
}

function fileText(visits: readonly Take[], files: SideFiles): Iterable<string> {
  const [calls, moments, positions]: [StoredCall[], Moment[], Map<string, number>] = [[], [], new Map()];
  const positionOf = (visit: Take, at: number): number => {
    const sameness = samenessOf(visit, at);
    if (!positions.has(sameness)) {
      positions.set(sameness, calls.push(withBodiesAside(visit.calls[at] as StoredCall, files)) - 1);
      moments.push({ ...momentAt(visit, at), at: undefined });
    }
    return positions.get(sameness) as number;
  };
  const listed = visits.map((visit) => {
    const { id, recordedAt, hidden } = visit;
    return { id, recordedAt, hidden, calls: visit.calls.map((_call, at) => positionOf(visit, at)) };
  });
  const { format, now, manifests, origins, case: caseId } = visits.at(-1) as Take;
  return takeText({ format, now, manifests, origins, case: caseId }, calls, { visits: listed, moments });
}

/** Makes the file hold these visits. With no call left, it goes. */
export function writeVisits(dir: string, file: string, visits: readonly Take[]): void {
  const filled = visits.filter(({ calls }) => calls.length > 0);
  const path = exploredPath(dir, file);
  const files: SideFiles = new Map();
  if (filled.length > 0) writeCallsFile(dir, path, fileText(filled, files), files);
  else if (existsSync(path)) rmSync(path);
}
