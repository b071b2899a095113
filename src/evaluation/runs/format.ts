import type * as z from 'zod';
import type { StoredFormat, Upgrade } from '../../base/files/stored-format.js';
import { versionAfter } from '../../base/files/stored-format.js';

export type RunFileKind = 'run' | 'manifests' | 'trial' | 'result' | 'summary' | 'gate';

/** The files of a run folder share one version, and a baseline is a summary. Each step names the files that it changes. */
const RUN_UPGRADES: readonly Partial<Record<RunFileKind, Upgrade>>[] = [];
export const RUN_FORMAT = versionAfter(RUN_UPGRADES);

export function runFileFormat<T>(kind: RunFileKind, schema: z.ZodType<T>): StoredFormat<T> {
  return { schema, upgrades: RUN_UPGRADES.map((step) => step[kind] ?? ((unchanged) => unchanged)) };
}

export const RUN_FILE = 'run.json';
export const MANIFESTS_FILE = 'manifests.json';
/** Copies of scripts and rubrics, laid out as in the project. */
export const FROZEN_FOLDER = 'frozen';
export const RESULTS_FILE = 'results.jsonl';
export const SUMMARY_FILE = 'summary.json';
export const GATE_FILE = 'gate.json';
export const REPORT_FILES = { markdown: 'report.md', junit: 'junit.xml', html: 'report.html' } as const;
