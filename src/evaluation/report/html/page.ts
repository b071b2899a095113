import type { Miss, TrajectoryEntry } from '../../../project/trajectory/entry.js';
import type { Count } from '../../gate/rates.js';
import type { GateReport } from '../../runs/gate-report.js';
import type { JudgeComparison } from '../../runs/judge-comparison.js';
import type { JudgeResult } from '../../runs/judge-result.js';
import type { JudgeSummary } from '../../runs/judge-summary.js';
import type { Check, Verdict } from '../../runs/results.js';
import type { Run } from '../../runs/run.js';
import type { Measure, Scores } from '../../runs/summary.js';
import type { Slot } from '../../runs/trial.js';

// What a page's script is given. A value from an agent or an API is here as text only, so no digit is lost.

export const PAGE_FORMAT = 1;

/** Where an item lies among the page's compressed packs. */
export interface PackPlace {
  pack: number;
  item: number;
}

/** `place` is absent when the page had no room for more than the start. */
export interface LongText {
  start: string;
  length: number;
  place?: PackPlace;
}
export type Text = string | LongText;

export interface MissView extends Pick<Miss, 'reason' | 'message' | 'fix'> {
  nearest: { tool: string; request: string; take: string; args: Text } | null;
  differences: { path: string; recorded?: string; sent?: string }[];
}

type CallFacts = Pick<TrajectoryEntry, 'seq' | 'upstream' | 'kind' | 'tool' | 'status'> &
  Partial<Omit<TrajectoryEntry, 'args' | 'result' | 'request' | 'miss'>>;

export interface CallView extends CallFacts {
  args: Text;
  /** Equal for two calls of one tool with equal args. Only in a trial. */
  key?: string;
  result: Text;
  request?: Text;
  miss?: MissView;
  credits?: number;
}

/** The calls of a trial, a session or a take. */
export interface Calls {
  calls: CallView[];
  /** Present when a call missed: the command that records it, the writes that it may run live, and `tune`'s command. */
  record?: { command: string; writes: string[]; tuneCommand: string };
}

export interface Field {
  name: string;
  text: Text;
}

export interface TrialDetail extends Calls {
  checks: Check[];
  error: string | null;
  /** An answer that is an object has a field for each key. */
  said: Field[];
  /** Earlier turns, output, the workspace's diff, check commands and lost attempts. */
  extras: Field[];
  figures: Record<Measure, number | null>;
  model: string | null;
  judge: JudgeResult | null;
}

export interface TrialMark {
  trial: number;
  verdict: Verdict;
  /** The names of its failed checks. */
  kinds?: string[];
  place: PackPlace;
}

/** One reason for failing, with the first trial that had it. */
export interface FailureCause {
  kind: string;
  reason: string;
  trial: number;
  seq?: number;
  trials: number;
}

/** One subject's trials of one case. */
export interface Cell extends Count {
  subject: string;
  case: string;
  before?: Count;
  trials: TrialMark[];
  causes: FailureCause[];
}

export interface CaseView {
  id: string;
  /** Its tags, its owner, and whether it is a draft or a known failure. */
  labels: string[];
  /** Holds `Field[]`: the description, the input and the answer key. */
  place: PackPlace;
}

export interface SubjectView {
  name: string;
  scores: Omit<Scores, 'cases'>;
  seconds?: { median: number; p95: number };
  /** How many trials failed each kind of check. */
  failures: [kind: string, trials: number][];
  best?: Slot;
  worst?: Slot;
}

type Opinion = Pick<JudgeResult, 'verdict' | 'score'>;
export interface ComparisonView extends Omit<JudgeComparison, 'trials'> {
  /** Holds `JudgedTwice[]`. */
  place: PackPlace;
}
export interface JudgedTwice extends Slot {
  first: Opinion;
  second: Opinion;
  disagree: boolean;
}

export interface RunPage {
  kind: 'run';
  run: Pick<Run, 'id' | 'mode' | 'startedAt' | 'git' | 'stopped' | 'toolreel'>;
  gate: GateReport | undefined;
  scores: Omit<Scores, 'cases'>;
  cases: CaseView[];
  cells: Cell[];
  subjects: SubjectView[];
  judge: JudgeSummary | undefined;
  comparisons: ComparisonView[];
}

/** A recording with its takes, or one session. */
export interface CallsPage {
  kind: 'calls';
  facts: [name: string, value: string][];
  /** Each place holds `Calls`. */
  parts: { name: string; note: string; place: PackPlace }[];
}

export interface Listed {
  name: string;
  href: string;
  status?: { tone: 'pass' | 'confirm' | 'block' | 'skipped'; text: string };
  note: string;
  time?: string;
}

export interface HomePage {
  kind: 'home';
  lists: { title: string; whenEmpty: string; items: Listed[] }[];
}

interface ProblemPage {
  kind: 'problem';
  message: string;
}

export type Page = (RunPage | CallsPage | HomePage | ProblemPage) & {
  title: string;
  /** It comes from `toolreel view`, so it has a home to link to. */
  served?: boolean;
};
