import { type Json, parseJson, stringifyJson } from '../../base/json/value.js';
import { remembering } from '../../base/remember.js';
import { argsChecker } from '../../project/manifest/check-args.js';
import { hashedManifest } from '../../project/manifest/hash.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import { sentDefinitions, toolsSentIn } from '../../traffic/calls/model/sent-tools.js';

const checkerOf = remembering((entry) =>
  argsChecker(hashedManifest({ tools: sentDefinitions(parseJson(entry) as Json) })),
);

/** For each call that a model asked for, what is wrong with its args by the tools that the model was sent. */
export function faultsBySentTools(trajectory: readonly TrajectoryEntry[]): Map<TrajectoryEntry, string[]> {
  const faults = new Map<TrajectoryEntry, string[]>();
  let offered: Json[] = [];
  for (const entry of trajectory) {
    const { kind, via, tool, args, request } = entry;
    if (kind === 'model') offered = toolsSentIn(request?.body);
    if (via !== 'model') continue;
    const defining = offered.find((item) => sentDefinitions(item).some(({ name }) => name === tool));
    if (defining) faults.set(entry, checkerOf(stringifyJson(defining))(tool, args));
  }
  return faults;
}
