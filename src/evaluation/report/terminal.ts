import { styleText } from 'node:util';
import { markdownTable } from 'markdown-table';
import { truncatedList } from '../../base/text/figures.js';
import { printable } from '../../base/text/terminal.js';
import type { GateReport, RuleResult } from '../runs/gate-report.js';
import type { Summary } from '../runs/summary.js';
import { changeLines, findingText, GATE_HEADLINES, ruleTitle, topUpLine } from './gate-wording.js';
import type { MissCause } from './miss-causes.js';
import { caseTable, type FailingCase, overallLines, reasonLines } from './outline.js';
import { LIVE_WRITES, missCount, WITHOUT_AGENT } from './run-wording.js';

const MOST_ROWS = 60;
const MOST_LISTED = 20;

type Colour = 'green' | 'yellow' | 'red' | 'gray';
const MARKS: Record<RuleResult['status'], [string, Colour]> = {
  pass: ['pass   ', 'green'],
  confirm: ['CONFIRM', 'yellow'],
  block: ['BLOCK  ', 'red'],
  skipped: ['skipped', 'gray'],
};

function paint(colour: Colour, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(colour, text) : text;
}

/** Text from an agent cannot pass for a line of the report. */
function indented(depth: number, text: string): string {
  const margin = ' '.repeat(depth);
  return margin + printable(text).replaceAll('\n', `\n${margin}  | `);
}

function andMore(depth: number, left: number): string[] {
  return left > 0 ? [indented(depth, `and ${left} more`)] : [];
}

function missLines(misses: readonly MissCause[]): string[] {
  const lines = misses.slice(0, MOST_LISTED).flatMap((one) => {
    const { advice, command, settings, writes, exploreCommand } = one.remedy;
    return [
      indented(
        2,
        `${one.cause}: ${missCount(one)} (${truncatedList(one.examples.map((slot) => slot.case))})`,
      ),
      indented(4, `${advice}: ${command}`),
      ...(settings ? [indented(4, `That adds: ${settings}`)] : []),
      ...(writes.length > 0 ? [indented(4, `${LIVE_WRITES}: ${writes.join(', ')}`)] : []),
      ...(exploreCommand ? [indented(4, `${WITHOUT_AGENT}: ${exploreCommand}`)] : []),
    ];
  });
  return misses.length > 0
    ? ['', 'Misses by cause', ...lines, ...andMore(2, misses.length - MOST_LISTED)]
    : [];
}

export function summaryText(
  summary: Summary,
  failing: readonly FailingCase[],
  gate: GateReport | undefined,
  misses: readonly MissCause[],
): string {
  const { rows, left } = caseTable(summary, MOST_ROWS);
  const table = markdownTable(
    rows.map((row) => row.map((cell) => printable(cell).replaceAll('|', '/'))),
    { delimiterStart: false, delimiterEnd: false },
  );
  const failures = failing
    .slice(0, MOST_LISTED)
    .flatMap((one) => [
      '',
      paint('red', printable(one.name)),
      ...reasonLines(one).map((line) => indented(2, line)),
    ]);
  const lines = [
    ...table
      .split('\n')
      .toSpliced(1, 1)
      .map((line) => line.replaceAll(' |', ' ').trimEnd()),
    ...andMore(0, left),
    ...failures,
    ...andMore(0, failing.length - MOST_LISTED),
    ...missLines(misses),
    '',
    ...overallLines(summary, gate).map((line) => indented(0, line)),
  ];
  return `${lines.join('\n')}\n`;
}

/** Every rule, then what changed, then the verdict, which is the last line that CI shows. */
export function gateText(report: GateReport): string {
  const rules = report.rules.flatMap((rule) => {
    const [mark, colour] = MARKS[rule.status];
    const findings = rule.findings.toSorted(
      (a, b) => Number(a.status === 'pass') - Number(b.status === 'pass'),
    );
    return [
      `${paint(colour, mark)} ${printable(ruleTitle(rule))}`,
      ...findings.slice(0, MOST_LISTED).map((finding) => indented(10, findingText(finding))),
      ...andMore(10, findings.length - MOST_LISTED),
    ];
  });
  const changes = changeLines(report).map((line) => indented(2, line));
  const sections = [
    rules,
    changes.length > 0 ? [printable(`Changed since the baseline (${report.baseline}):`), ...changes] : [],
    [...report.notes, topUpLine(report) ?? []].flat().map((note) => indented(0, note)),
    [paint(MARKS[report.verdict][1], `${GATE_HEADLINES[report.verdict]}.`)],
  ];
  return `${sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n')}\n`;
}
