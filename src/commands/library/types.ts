/// <reference lib="esnext.disposable" preserve="true" />
import type { PublishedEntry as TrajectoryEntry } from './entry-type.js';

/** Picks out calls, as in a case file. */
export interface CallPattern {
  /** A name, or a pattern such as `{ $in: ['refund', 'cancel'] }`. */
  tool?: string | object;
  upstream?: string;
  /** Objects match partly at any depth, and `$` operators do the rest. */
  args?: object;
}

/** Changes the answer to matching calls, as in a case file. */
export interface Override extends CallPattern {
  /** How many matching calls it applies to; all of them when absent. */
  times?: number;
  respond?: { status?: number; headers?: Record<string, string>; body?: unknown };
  /** A JSON merge patch over the real answer. */
  patch?: unknown;
  /** Milliseconds. */
  delay?: number;
  /** Cut the connection instead of answering. */
  reset?: boolean;
}

export interface SessionOptions {
  /** `replay` by default. */
  mode?: 'record' | 'replay';
  /** `default` by default. Replay can draw on several; `record` adds to the first. */
  recording?: string | readonly string[];
  /** Each `[name=]URL`. Not needed where the config or the recording has them. */
  upstream?: string | readonly string[];
  manifest?: string;
  /** A private CA to trust, in PEM form. */
  ca?: string;
  /** Where the project is, and where the other paths start; the working folder by default. */
  cwd?: string;
  config?: string;
  dataDir?: string;
  /** In `record`: replace the recording, once the new take is safely written. */
  fresh?: boolean;
  /** In `record`: serve recorded reads until the first write. */
  reuse?: boolean;
  timing?: 'instant' | 'recorded';
  /** Also be a forward proxy, for a child process that is given `env`. */
  intercept?: boolean;
  /** With `intercept`, replay even while an upstream on this machine is running. */
  allowLoopback?: boolean;
  /** Do not fail when no call is made. */
  allowNoCalls?: boolean;
  overrides?: readonly Override[];
  /** Calls that are blocked, whatever the policy says. */
  never?: readonly CallPattern[];
  /** Calls that the policy holds for approval, and that may go ahead. */
  approved?: readonly CallPattern[];
}

/** One agent run against the proxy, on ports of its own. */
export interface Session extends AsyncDisposable {
  readonly id: string;
  /** The first upstream's base URL. */
  readonly url: string;
  /** Each upstream's base URL, by name. */
  readonly urls: Readonly<Record<string, string>>;
  /** What to add to a child process's environment: `TOOLREEL_URL` and its kin. */
  readonly env: Readonly<Record<string, string>>;
  /** Calls `work` so that the recorded functions in it belong to this session. Needed only while several are open. */
  run<T>(work: () => T): T;
  /** The calls so far, in order of arrival. It can be read after `close`, too. */
  trajectory(): Promise<TrajectoryEntry[]>;
  /**
   * Frees the ports and writes the take. Rejects with a `ToolreelError` after a miss or another finding.
   * With `failed`, `fresh` keeps the old takes.
   */
  close(outcome?: { failed?: boolean }): Promise<void>;
}
