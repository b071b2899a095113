import { displayPath } from '../../../base/files/display-path.js';
import { hashJson } from '../../../base/json/hash.js';
import { asText, isObject, type Json, tryParseJson } from '../../../base/json/value.js';
import type { Case } from '../../../project/config/cases.js';
import { tuneCommandLine } from '../../../project/config/project.js';
import { DEFAULT_SUBJECT } from '../../../project/config/suite.js';
import { toolCallsIn } from '../../../project/trajectory/tool-calls.js';
import type { KnownTurn } from '../../../traffic/conversation/conversation.js';
import { creditsOfToolCall } from '../../grader/spending.js';
import { figuresOf, readTrial } from '../../grader/trial.js';
import { coverCommand } from '../../runs/advice.js';
import type { TrialResult } from '../../runs/results.js';
import type { Run } from '../../runs/run.js';
import { readTrialText, type Slot, type TrialRecord } from '../../runs/trial.js';
import { callsView, recordAdvice } from './call-views.js';
import type { Show, Shower } from './packs.js';
import type { Field, TrialDetail } from './page.js';

const MOST_ANSWER_FIELDS = 20;

export interface TrialSource {
  dir: string;
  run: Run;
  /** The run was graded with the prices that it froze. */
  pricesHeld: boolean;
  /** Hides the credentials in a value of a case. */
  redact(value: Json): string;
}

type Named = [name: string, value: Json | undefined];

/** Those that say something. */
export function fieldsOf(named: readonly Named[], show: Show): Field[] {
  return named.flatMap(([name, value]) =>
    value === undefined || value === '' ? [] : [{ name, text: show(value) }],
  );
}

function answerFields(answer: Json, show: Show): Field[] {
  if (answer === null) return [];
  const entries = isObject(answer) ? Object.entries(answer) : [];
  const fits = entries.length > 0 && entries.length <= MOST_ANSWER_FIELDS;
  const named: [string, Json][] = fits ? entries : [['', answer]];
  return named.map(([name, value]) => ({ name, text: show(value) }));
}

function extrasOf(dir: string, result: TrialResult, record: TrialRecord): Named[] {
  const stdout = readTrialText(dir, result, 'stdout').trim();
  const isAnswer = asText(tryParseJson(stdout) ?? stdout) === asText(record.answer);
  return [
    ...(record.turns ?? []).slice(0, -1).map((answer, at): Named => [`Answer to turn ${at + 1}`, answer]),
    ['Workspace diff', readTrialText(dir, result, 'diff')],
    ...record.checks.map(
      ({ command, exitCode, output }): Named => [`${command} (exit ${exitCode})`, output || '(no output)'],
    ),
    ['stdout', isAnswer ? undefined : stdout],
    ['stderr', readTrialText(dir, result, 'stderr')],
    ['Attempts that were run again', record.retries.join('\n')],
  ];
}

/** The config may have more subjects than the run, and only this one should go live. */
function recordingCommand({ grading, launch }: Run, slot: Slot): string {
  const subjects = slot.subject === DEFAULT_SUBJECT ? [] : [slot.subject];
  return coverCommand(launch, [slot.case], grading.suite.gate.confirmTrials, subjects);
}

/** The turns that the agent was given. After a crash it is given no more. */
function knownTurns(one: Case, { turns, answer }: TrialRecord, redact: TrialSource['redact']): KnownTurn[] {
  const inputs = one.turns ?? [one.input];
  return (turns?.length ? turns : [answer]).map((reply, at) => {
    const input = inputs[at];
    return { input: input === undefined ? undefined : redact(input), reply: reply ?? undefined };
  });
}

export function trialDetail(
  { dir, run, pricesHeld, redact }: TrialSource,
  one: Case,
  result: TrialResult,
  shower: Shower,
): TrialDetail {
  const { show } = shower;
  const { record, trajectory } = readTrial(dir, result, one);
  const credits = new Map(
    toolCallsIn(trajectory).map((call) => [call.entry, creditsOfToolCall(call, run.grading)]),
  );
  return {
    ...callsView(trajectory, shower, {
      known: knownTurns(one, record, redact),
      amend: (view, entry) => ({
        ...view,
        key:
          entry.kind === 'tool'
            ? hashJson(entry.args, `${entry.upstream} ${entry.tool} `).slice(0, 10)
            : undefined,
        credits: (pricesHeld && credits.get(entry)) || undefined,
      }),
    }),
    record: recordAdvice(
      trajectory,
      recordingCommand(run, result),
      tuneCommandLine(run.launch, displayPath(dir)),
    ),
    checks: result.checks,
    error: result.error,
    said: answerFields(record.answer, show),
    extras: fieldsOf(extrasOf(dir, result, record), show),
    figures: figuresOf(result),
    model: result.model_id,
    judge: result.judge,
  };
}
