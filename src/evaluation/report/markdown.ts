import { markdownTable } from 'markdown-table';
import { truncatedItems, truncatedList } from '../../base/text/figures.js';
import { printable } from '../../base/text/terminal.js';
import { withoutGeneralRemedies } from '../gate/miss-advice.js';
import type { GateReport, RuleResult } from '../runs/gate-report.js';
import type { Summary } from '../runs/summary.js';
import { changeLines, findingText, GATE_HEADLINES, ruleTitle, topUpLine } from './gate-wording.js';
import type { MissCause } from './miss-causes.js';
import { caseTable, type FailingCase, overallLines, reasonLines } from './outline.js';
import { LIVE_WRITES, missCount, WITHOUT_AGENT } from './run-wording.js';

// GitHub drops a step summary of over 1 MiB.
const MOST_ROWS = 200;
const MOST_LISTED = 30;

const MARKS: Record<RuleResult['status'], string> = { pass: '✅', confirm: '🟡', block: '❌', skipped: '➖' };

function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, ' ');
}

/** For names and figures. */
function escaped(text: string): string {
  return oneLine(text).replace(/[\\`*_[\]<>|&~$#!@]|:(?=\/\/)|(?<=www)\./gi, '\\$&');
}

/** For text from an agent or an API: only in a code span do bare links and mentions stay text too. */
function code(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = '`'.repeat(longest + 1);
  return `${fence} ${oneLine(text)} ${fence}`;
}

function list(items: readonly string[], margin = ''): string {
  return truncatedItems(items, MOST_LISTED)
    .map((item) => `${margin}- ${item}`)
    .join('\n');
}

function gateBlocks(gate: GateReport): string[] {
  const { notes } = withoutGeneralRemedies(gate);
  const rules = gate.rules.map((rule) =>
    [
      `- ${MARKS[rule.status]} ${escaped(ruleTitle(rule))}`,
      list(rule.findings.map(findingText).map(escaped), '  '),
    ]
      .join('\n')
      .trimEnd(),
  );
  const changes = changeLines(gate);
  return [
    rules.join('\n'),
    escaped(topUpLine(gate) ?? ''),
    ...(notes.length > 0 ? ['### Notes', list(notes.map(escaped))] : []),
    ...(changes.length > 0 ? ['### Changed since the baseline', list(changes.map(code))] : []),
  ];
}

function missItem(one: MissCause): string {
  const { advice, command, settings, writes, exploreCommand } = one.remedy;
  const cases = escaped(truncatedList(one.examples.map((slot) => slot.case)));
  const remedy = [
    `${advice}: ${code(command)}`,
    ...(settings ? [`That adds: ${settings.split('\n').map(code).join(' and ')}`] : []),
    ...(writes.length > 0 ? [`${LIVE_WRITES}: ${code(writes.join(', '))}`] : []),
    ...(exploreCommand ? [`${WITHOUT_AGENT}: ${code(exploreCommand)}`] : []),
  ];
  return `${code(one.cause)}: ${missCount(one)} (${cases})\n${list(remedy, '  ')}`;
}

export function markdownReport(
  summary: Summary,
  failing: readonly FailingCase[],
  gate: GateReport | undefined,
  misses: readonly MissCause[],
): string {
  const { rows, left } = caseTable(summary, MOST_ROWS);
  const failures = failing.map(
    (one) => `**${escaped(one.name)}**\n${list(reasonLines(one).map(code), '  ')}`,
  );
  const blocks = [
    gate ? `## ${MARKS[gate.verdict]} Toolreel: ${GATE_HEADLINES[gate.verdict]}` : '## Toolreel',
    overallLines(summary, gate).map(escaped).join('\\\n'),
    ...(gate ? gateBlocks(gate) : []),
    ...(misses.length > 0 ? ['### Misses by cause', list(misses.map(missItem))] : []),
    '### Cases',
    markdownTable(rows.map((row) => row.map(escaped))),
    left > 0 ? `And ${left} more, which did no worse.` : '',
    ...(failures.length > 0 ? ['### Why trials failed', list(failures)] : []),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
