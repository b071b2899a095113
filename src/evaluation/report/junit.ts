import { begin } from 'xmlbuilder';
import { ownField } from '../../base/json/paths.js';
import { printable } from '../../base/text/terminal.js';
import { blindLines } from '../gate/blind.js';
import { excuseOf } from '../gate/health.js';
import type { GateReport } from '../runs/gate-report.js';
import type { TrialResult } from '../runs/results.js';
import type { Summary } from '../runs/summary.js';
import { findingText, ruleTitle } from './gate-wording.js';
import { blindLinesOf, caseLabel, reasonsOf } from './outline.js';

const LEFT_KEY = 'it had already left the answer key by its first miss';

interface TestCase {
  name: string;
  seconds: number;
  problem?: { element: 'failure' | 'error' | 'skipped'; type: string; lines: string[] };
}

function trialTest(result: TrialResult, summary: Summary, today: string): TestCase {
  const test = { name: `${result.case} trial ${result.trial}`, seconds: (result.latency_ms ?? 0) / 1000 };
  const { verdict } = result;
  if (verdict === 'pass') return test;
  const isInexcusable = verdict === 'unrecorded' || result.policy_violations > 0;
  const excuse = isInexcusable ? undefined : excuseOf(ownField(summary.suite?.cases, result.case), today);
  const lines = [...reasonsOf(result), ...(result.left_key ? [LEFT_KEY] : [])];
  if (excuse) return { ...test, problem: { element: 'skipped', type: verdict, lines: [excuse, ...lines] } };
  const element = verdict === 'error' || verdict === 'incomplete' ? 'error' : 'failure';
  return { ...test, problem: { element, type: verdict, lines } };
}

/** Only the rules that are red: a run can be blocked although each of its trials passed. */
function gateTests({ rules }: GateReport): TestCase[] {
  return rules
    .filter(({ status }) => status === 'block' || status === 'confirm')
    .map((rule) => ({
      name: ruleTitle(rule),
      seconds: 0,
      problem: { element: 'failure', type: rule.status, lines: rule.findings.map(findingText) },
    }));
}

function blindLinesOfCase(summary: Summary, { subject, case: id }: TrialResult): string[] {
  const tally = ownField((ownField(summary.subjects, subject) ?? summary).cases, id);
  return tally ? blindLines([[id, tally]]) : [];
}

function totals(tests: readonly TestCase[]): Record<string, number | string> {
  const count = (element: string): number =>
    tests.filter(({ problem }) => problem?.element === element).length;
  const time = tests.reduce((total, { seconds }) => total + seconds, 0).toFixed(3);
  return {
    tests: tests.length,
    failures: count('failure'),
    errors: count('error'),
    skipped: count('skipped'),
    time,
  };
}

/** A suite for each case, a test for each trial. */
export async function junitReport(
  summary: Summary,
  results: AsyncIterable<TrialResult>,
  today: string,
  gate?: GateReport,
): Promise<string> {
  const suites = new Map<string, TestCase[]>();
  const blind = new Map<string, string[]>();
  for await (const result of results) {
    const name = caseLabel(summary, result.subject, result.case);
    if (!suites.has(name)) {
      suites.set(name, []);
      blind.set(name, blindLinesOfCase(summary, result));
    }
    suites.get(name)?.push(trialTest(result, summary, today));
  }
  if (gate && gate.verdict !== 'pass') suites.set('(gate)', gateTests(gate));

  const overall = blindLinesOf(summary);
  if (overall.length > 0) {
    suites.set('(gate)', suites.get('(gate)') ?? []);
    blind.set('(gate)', overall);
  }

  const pieces: string[] = [];
  const xml = begin({ writer: { pretty: true }, invalidCharReplacement: '\ufffd' }, (piece: string) =>
    pieces.push(piece),
  );
  // Jenkins' schema has no `skipped` on the root, and its xUnit plugin refuses a file that breaks the schema.
  const { skipped, ...overallTotals } = totals([...suites.values()].flat());
  xml.dec('1.0', 'UTF-8').ele('testsuites', { name: 'toolreel', ...overallTotals });
  for (const [classname, tests] of suites) {
    xml.ele('testsuite', { name: classname, ...totals(tests) });
    for (const { name, seconds, problem } of tests) {
      xml.ele('testcase', { classname, name, time: seconds.toFixed(3) });
      if (problem) {
        const [message = problem.type] = problem.lines;
        xml.ele(problem.element, { type: problem.type, message: printable(message) });
        xml.txt(printable(problem.lines.join('\n'))).up();
      }
      xml.up();
    }
    const remarks = blind.get(classname) ?? [];
    if (remarks.length > 0)
      xml
        .ele('system-out')
        .txt(printable(remarks.join('\n')))
        .up();
    xml.up();
  }
  xml.end();
  return pieces.join('');
}
