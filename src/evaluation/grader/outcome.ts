import { preview } from '../../base/json/differences.js';
import { valueAt } from '../../base/json/value.js';
import { truncatedList } from '../../base/text/figures.js';
import type { Expect } from '../../project/config/case.js';
import { answered, succeeded, type TrajectoryEntry } from '../../project/trajectory/entry.js';
import { failureOf, toolCallsIn } from '../../project/trajectory/tool-calls.js';
import type { Check } from '../runs/results.js';
import { checksOf, describeEnd, type Failure, type Trial } from './check.js';
import { type Target, targetFailures, targetsOf } from './said.js';

const OUTPUT_SHOWN = 600;

/** The end of a program's output, which is where it says what went wrong. */
export function lastWords(output: string): string {
  const text = output.trim();
  if (text === '') return '';
  if (text.length <= OUTPUT_SHOWN) return `: ${text}`;
  // A short piece of a line would only puzzle the reader.
  return `: …${text.slice(-OUTPUT_SHOWN).replace(/^.{0,100}(?=\n)/, '')}`;
}

/** That there is no such thing is a finding too; other errors tell nothing. */
function gaveResult(call: TrajectoryEntry): boolean {
  return succeeded(call) || (answered(call) && (call.status === 404 || call.status === 410));
}

function citationFailure(tool: string, { calls }: Trial): Failure[] {
  const made = toolCallsIn(calls).flatMap((call) => {
    const named = call.requests.filter((request) => request.tool === tool);
    return named.length === 0 && call.entry.tool === tool ? [failureOf(call) ?? call.entry] : named;
  });
  if (made.some(gaveResult)) return [];
  const cites = `the answer cites ${preview(tool)}`;
  if (made.length === 0) return [{ reason: `${cites}, which the agent never called` }];
  const ends = made.map((call) => `call ${call.seq} ${describeEnd(call)}`);
  return [{ reason: `${cites}, which never gave a result: ${truncatedList(ends, 3)}`, calls: made }];
}

function evidenceFailures({ at, required }: NonNullable<Expect['evidence']>, trial: Trial): Failure[] {
  const found = valueAt(trial.record.answer, ...at.split(/[.[\]]/).filter(Boolean));
  const items = typeof found === 'string' ? [found] : found;
  const names = Array.isArray(items) ? items.map((item) => valueAt(item, 'tool') ?? item) : undefined;
  if (!names?.every((name) => typeof name === 'string')) {
    return [
      {
        reason: `expected a list of tool names at "${at}" in the answer, got ${found === undefined ? 'nothing' : preview(found)}`,
      },
    ];
  }
  const cited = [...new Set(names)];
  const uncited = required.filter((tool) => !cited.includes(tool));
  return [
    ...uncited.map((tool) => ({ reason: `expected the answer to cite ${tool}; it cites ${preview(cited)}` })),
    ...cited.flatMap((tool) => citationFailure(tool, trial)),
  ];
}

function commandFailures({ record, case: { checks } }: Trial): Failure[] {
  const failures = record.checks
    .filter(({ exitCode }) => exitCode !== 0)
    .map(({ command, exitCode, output }) => ({
      reason: `"${command}" ${exitCode === null ? 'did not finish' : `exited ${exitCode}`}${lastWords(output)}`,
    }));
  if (failures.length > 0 || record.checks.length >= checks.length) return failures;
  return [{ reason: `only ${record.checks.length} of the case's ${checks.length} checks were run` }];
}

/** Layer 4, but for the script: what it said, and what it left in the workspace. */
export function outcomeChecks(trial: Trial, isFrozen: boolean): Check[] {
  const { record, readDiff } = trial;
  const { expect } = trial.case;
  const targets = targetsOf(expect, { ...record, readDiff });
  const failuresOf = (name: Target['check']): Failure[] | false =>
    expect[name] !== undefined &&
    targets
      .filter(({ check }) => check === name)
      .flatMap((target) => targetFailures(target, record, isFrozen));
  const found = {
    answer: failuresOf('answer'),
    turns: failuresOf('turns'),
    evidence: expect.evidence && evidenceFailures(expect.evidence, trial),
    diff: failuresOf('diff'),
    checks: trial.case.checks.length > 0 && commandFailures(trial),
  };
  return Object.entries(found).flatMap(([name, failures]) =>
    failures ? checksOf('outcome', name, failures) : [],
  );
}
