import type { Launch, Shard } from '../evaluation/runs/run.js';
import type { JudgeFlags } from '../project/config/judge-settings.js';
import type { Selection } from '../project/config/selection.js';

/** What `run`, `eval` and `baseline` are told about their trials. */
export interface RunOptions extends JudgeFlags, Launch {
  selection: Selection;
  trials?: number;
  out?: string;
  shard?: Shard;
  /** A run folder, or true for the latest. */
  resume?: string | true;
  topUp?: string | true;

  record?: boolean;
  reuse?: boolean;
  fresh?: boolean;
  untilCovered?: number;
  maxTakes?: number;
  upstream?: string[];
  ca?: string;

  allowLoopback?: boolean;
  concurrency?: number;
  timeout?: number;
  maxUsd?: number;
  verbose?: boolean;
  /** The command goes on to print each error in full and each miss's remedy, so the run leaves those out. */
  isReportNext?: boolean;
}
