import type { Rubric } from '../../../project/config/rubric.js';
import type { Miss, TrajectoryEntry } from '../../../project/trajectory/entry.js';
import type { ToldMessage } from '../../../traffic/conversation/news.js';
import type { Count } from '../../gate/rates.js';
import type { Finding, GateReport, RuleResult } from '../../runs/gate-report.js';
import type { JudgeComparison } from '../../runs/judge-comparison.js';
import type { JudgeResult } from '../../runs/judge-result.js';
import type { JudgeSummary } from '../../runs/judge-summary.js';
import type { Check, Verdict } from '../../runs/results.js';
import type { Run } from '../../runs/run.js';
import type { Measure, Scores } from '../../runs/summary.js';
import type { Slot } from '../../runs/trial.js';
import type { MissCause } from '../miss-causes.js';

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
  /** The page holds less than all of it. */
  isCut?: true;
}
export type Text = string | LongText;

/** A body that is no text. Its place holds `PackedBytes`, and is absent when the page had no room. */
export interface BinaryView {
  bytes: number;
  mediaType?: string;
  place?: PackPlace;
  isCut?: true;
}
export interface PackedBytes {
  base64: string;
}
export type BodyView = Text | BinaryView;

/** A request or an answer as it travelled. The body is left out where the args or the result show all of it. */
export interface WireView {
  head: Text;
  body?: BodyView;
}

/** What a model's turn adds to the conversation. */
export interface ModelView {
  model: string | null;
  told: { role: ToldMessage['role']; text: Text }[];
  reasoning: Text;
  text: Text;
}

export interface MissView extends Pick<Miss, 'reason' | 'message' | 'fix'> {
  nearest: { tool: string; request: string; take: string; args: Text } | null;
  differences: { path: string; recorded?: string; sent?: string }[];
}

type CallFacts = Pick<TrajectoryEntry, 'seq' | 'upstream' | 'kind' | 'tool' | 'status'> &
  Partial<Omit<TrajectoryEntry, 'args' | 'result' | 'request' | 'miss' | 'aliases' | 'realMatches'>>;

export interface CallView extends CallFacts {
  args: Text;
  /** Equal for two calls of one tool with equal args. Only in a trial. */
  key?: string;
  result: BodyView;
  /** The start of what the tool itself returned, where the result wraps that. */
  gist?: string;
  said?: ModelView;
  request?: WireView;
  /** Only in a take: a trajectory has no headers of answers. */
  response?: WireView;
  /** The name that its take stores, where today's config gives it another. */
  storedAs?: string;
  /** Where it stands among a recording's takes. */
  remark?: string;
  miss?: MissView;
  credits?: number;
}

export interface TurnView {
  input?: Text;
  /** How many of the calls are this turn's. */
  calls: number;
  reply?: Text;
}

/** The calls of a trial, a session or a take, in the order in which they are read. */
export interface Calls {
  calls: CallView[];
  turns: TurnView[];
  /** What a recording's file holds beside its calls. */
  rest?: Field[];
  /** Present when a call missed: the command that records it, the writes that it may run live, and `tune`'s command. */
  record?: { command: string; writes: string[]; tuneCommand: string };
}

export interface Field {
  name: string;
  text: BodyView;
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
  /** What other judges made of it, in a comparison. */
  otherJudges?: JudgeResult[];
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
  seconds?: { median: number; p95: number; trials: number };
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
  /** Holds the two `JudgeResult`s. */
  place: PackPlace;
}

export interface FindingView extends Finding {
  /** The trial that best shows the problem, and the call at which it does. */
  example?: Slot & { seq?: number };
}
export interface RuleView extends RuleResult {
  findings: FindingView[];
}
export interface GateView extends GateReport {
  rules: RuleView[];
}

export interface RunPage {
  kind: 'run';
  run: Pick<Run, 'id' | 'mode' | 'startedAt' | 'git' | 'stopped' | 'toolreel'>;
  gate: GateView | undefined;
  misses: MissCause[];
  scores: Omit<Scores, 'cases'>;
  cases: CaseView[];
  cells: Cell[];
  subjects: SubjectView[];
  judge: JudgeSummary | undefined;
  comparisons: ComparisonView[];
  /** By hash. */
  rubrics: Record<string, Rubric>;
}

/** A session's calls, or one file of a recording. */
export interface CallsPart {
  /** Its name in an address. */
  id: string;
  name: string;
  note: string;
  time?: string;
  /** How its path compares with the others', and the call at which they part. */
  parting?: { text: string; seq?: number };
  /** Why replay does not use it. */
  problem?: string;
  /** Holds `Calls`. */
  place: PackPlace;
}

/** A recording with its takes, or one session. */
export interface CallsPage {
  kind: 'calls';
  facts: [name: string, value: string][];
  parts: CallsPart[];
}

export interface Listed {
  name: string;
  href: string;
  status?: { tone: 'pass' | 'confirm' | 'block' | 'skipped'; text: string };
  note: string;
  time?: string;
}

/** One page of one of the index's lists. */
export interface HomeList {
  /** An address has the list's page under this name. */
  id: 'runs' | 'recordings' | 'sessions' | 'trials';
  title: string;
  /** The command that makes the first item. */
  whenEmpty: string;
  items: Listed[];
  /** `found` of `all` items match the filters, and `skipped` of those are on earlier pages. */
  paging: { page: number; pages: number; skipped: number; found: number; all: number };
  /** Why it cannot be read. */
  problem?: string;
}

export interface HomePage {
  kind: 'home';
  lists: HomeList[];
}

interface ProblemPage {
  kind: 'problem';
  message: string;
}

export type Page = (RunPage | CallsPage | HomePage | ProblemPage) & {
  title: string;
  /** It comes from `toolreel view`, so it has a home to link to. */
  served?: boolean;
  /** Present on a page of the viewer that may still change. */
  version?: string;
};

/** In these, an open page tells the viewer what it has. */
export const PAGE_VERSION_HEADER = 'x-toolreel-version';
export const NEXT_PACK_HEADER = 'x-toolreel-next-pack';

export interface PageUpdate {
  page: Page;
  /** In base64. */
  packs: string[];
}
