import * as z from 'zod';

export const RUN_FORMAT = 1;

/** The version field of every file in a run folder, and of a baseline. */
export const formatField = z
  .int()
  .max(RUN_FORMAT, 'written by a newer Toolreel; upgrade to read it')
  .default(RUN_FORMAT);

export const RUN_FILE = 'run.json';
export const MANIFESTS_FILE = 'manifests.json';
/** Copies of scripts and rubrics, laid out as in the project. */
export const FROZEN_FOLDER = 'frozen';
export const RESULTS_FILE = 'results.jsonl';
export const SUMMARY_FILE = 'summary.json';
export const GATE_FILE = 'gate.json';
export const REPORT_FILES = { markdown: 'report.md', junit: 'junit.xml', html: 'report.html' } as const;
