import type { TrajectoryEntry } from '../../project/trajectory/entry.js';

// The compiler writes a copy's type out field by field, so the published types name no schema and need no zod.
// Only types are imported from this file, so it never runs.
declare const inferred: TrajectoryEntry;
const copy = { ...inferred };

export type PublishedEntry = typeof copy;
export type PublishedOutcome = PublishedEntry['outcome'];
export type PublishedMiss = NonNullable<PublishedEntry['miss']>;
