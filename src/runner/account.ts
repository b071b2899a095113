import { sum } from '../base/arithmetic.js';
import { type Json, tryParseJson } from '../base/json/value.js';
import { lastWords } from '../evaluation/grader/outcome.js';
import type { Subject } from '../project/config/suite.js';
import type { TrajectoryEntry } from '../project/trajectory/entry.js';
import type { Turn } from './agent.js';
import { type EventLog, isEventLog, readEventLog } from './codex.js';
import { type Reported, reportedIn, reportedInAnswer, totalReported } from './reported.js';

/** What the agent said over all its turns, redacted. */
export interface Account {
  answers: Json[];
  stdout: string;
  stderr: string;
  exitCode: number | null;
  latencyMs: number;
  error: string | undefined;
  reported: Reported | undefined;
  /** Calls from its event log. */
  calls: TrajectoryEntry[];
}

interface ReadTurn extends Pick<Turn, 'stdout' | 'stderr' | 'fault'> {
  answer: Json;
  reported: Reported;
  log: EventLog | undefined;
}

/** Models often put their JSON in a Markdown code block. */
const FENCED_JSON = /^(`{3,}|~{3,})[ \t]*(?:json)?([\s\S]*)\1$/i;

function answerOf(text: string): Json {
  const trimmed = text.trim();
  const parsed = trimmed === '' ? null : tryParseJson(FENCED_JSON.exec(trimmed)?.[2] ?? trimmed);
  return parsed === undefined ? trimmed : parsed;
}

function readTurn(turn: Turn, subject: Subject, redact: (text: string) => string): ReadTurn {
  const [stdout, stderr] = [redact(turn.stdout), redact(turn.stderr)];
  const log = subject.events === 'codex' || isEventLog(stdout) ? readEventLog(stdout) : undefined;
  const printed = log ? (log.message ?? '') : stdout;
  const answer = answerOf(turn.output === undefined ? printed : redact(turn.output));
  const usage = turn.usage === undefined ? log?.usage : tryParseJson(redact(turn.usage));
  const isUnreadable = turn.usage !== undefined && usage === undefined;
  const fault =
    (turn.exitCode === null ? turn.fault : (log?.fault ?? turn.fault)) ??
    (isUnreadable ? 'wrote no valid JSON to TOOLREEL_USAGE' : undefined);
  const reported = usage === undefined ? reportedInAnswer(answer) : reportedIn(usage);
  return { stdout, stderr, answer, log, fault, reported };
}

/** Not redacted, so never to be kept or shown. */
export function answersAsWritten(turns: readonly Turn[], subject: Subject): Json[] {
  return turns.map((turn) => readTurn(turn, subject, String).answer);
}

export function accountOf(
  turns: readonly Turn[],
  subject: Subject,
  redact: (text: string) => string,
): Account {
  const read = turns.map((turn) => readTurn(turn, subject, redact));
  const failedAt = read.findIndex(({ fault }) => fault);
  const failed = read[failedAt];
  const where = failedAt > 0 ? `in turn ${failedAt + 1}, ` : '';
  // A resumed thread reports its running total, so only its last report counts.
  const reports = new Map(read.map((turn) => [turn.log?.thread ?? turn, turn.reported]));
  return {
    answers: read.map(({ answer }) => answer),
    stdout: read.map(({ stdout }) => stdout).join(''),
    stderr: read.map(({ stderr }) => stderr).join(''),
    exitCode: turns.at(-1)?.exitCode ?? null,
    latencyMs: Math.round(sum(turns.map(({ ms }) => ms))),
    error: failed && `${where}the agent ${failed.fault}${lastWords(failed.stderr)}`,
    reported: totalReported([...reports.values()]),
    calls: read.flatMap(({ log }, turn) => log?.calls.map((call) => ({ ...call, turn })) ?? []),
  };
}
