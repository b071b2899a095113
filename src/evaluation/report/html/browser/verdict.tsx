import type { VNode } from 'preact';
import { percent, plural } from '../../../../base/text/figures.js';
import type { GateReport, RuleResult } from '../../../runs/gate-report.js';
import { changeLines, findingReason, GATE_HEADLINES, topUpLine } from '../../gate-wording.js';
import type { FindingView, GateView, RuleView, RunPage } from '../page.js';
import { Chip, Fold, Panel, Stats, useFirst } from './parts.js';
import { filtersOf, link, type PageRoute, trialLink } from './route.js';
import { amount, measureName, range, STATUS_SIGNS, sentence } from './wording.js';

function isRed({ status }: RuleResult): boolean {
  return status === 'block' || status === 'confirm';
}

function headlineFigures({ scores }: RunPage): [string, string, string?][] {
  const { passRate = 0, interval, passHatK = {}, perRun, perPassedRun } = scores;
  const [k = '1', allPass = 0] = Object.entries(passHatK).at(-1) ?? [];
  const cost = (['usd', 'credits', 'tokens'] as const).find(
    (measure) => perRun?.[measure]?.mean && perRun[measure].runs === scores.runs,
  );
  const items: [string, string, string?][] = [['Pass rate', percent(passRate), interval && range(interval)]];
  if (k !== '1') items.push([`pass^${k}`, percent(allPass), `all of ${k} tries pass`]);
  if (cost) {
    const name = `${measureName(cost)} per pass`;
    items.push([name, amount(perPassedRun?.[cost]), `${amount(perRun?.[cost]?.mean)} per run`]);
  }
  return items;
}

export function Banner({ page }: { page: RunPage }): VNode {
  const { gate, scores, run } = page;
  const status = gate?.verdict ?? 'skipped';
  const red = gate?.rules.filter(isRed).length;
  const facts = [
    `${scores.pass ?? 0} of ${plural(scores.runs ?? 0, 'trial')} passed`,
    red && `${plural(red, 'rule')} not met`,
    scores.policyViolations && plural(scores.policyViolations, 'policy violation'),
    scores.unrecorded && plural(scores.unrecorded, 'unrecorded call'),
    scores.missedTrials && `${plural(scores.missedTrials, 'trial')} blind after a miss`,
    scores.approximate && plural(scores.approximate, 'approximate answer'),
    run.stopped && `stopped early: ${run.stopped}`,
  ];
  return (
    <section class={`banner ${status}`}>
      <span class="sign" aria-hidden="true">
        {STATUS_SIGNS[status]}
      </span>
      <div class="headline">
        <h1>{gate ? GATE_HEADLINES[gate.verdict] : 'No verdict of the gate'}</h1>
        <p>{facts.filter(Boolean).join(' · ')}</p>
      </div>
      <Stats items={headlineFigures(page)} />
    </section>
  );
}

/** It leads to a trial that has the problem; where none has, to the case. */
function FindingLine({
  page,
  finding,
  route,
}: {
  page: RunPage;
  finding: FindingView;
  route: PageRoute;
}): VNode {
  const { case: id, example } = finding;
  const ofCase = page.cells.some((cell) => cell.case === id)
    ? link({ case: id, ...filtersOf(route) })
    : undefined;
  const href = example ? trialLink(example, route, example.seq) : ofCase;
  return (
    <p class="finding">
      {id !== undefined && [href ? <a href={href}>{id}</a> : id, ': ']}
      {findingReason(finding)}
      {id === undefined && example && [', as in ', <a href={href}>{example.case}</a>]}
    </p>
  );
}

function Rule({ page, rule, route }: { page: RunPage; rule: RuleView; route: PageRoute }): VNode {
  const findings = rule.findings.toSorted(
    (a, b) => Number(a.status === 'pass') - Number(b.status === 'pass'),
  );
  const [shown, more] = useFirst(findings, 3);
  return (
    <li class={`rule ${rule.status}`}>
      <span class="sign" role="img" aria-label={rule.status}>
        {STATUS_SIGNS[rule.status]}
      </span>
      <div>
        <strong>{sentence(rule.title)}</strong> {rule.subject && <Chip>{rule.subject}</Chip>}
        {rule.detail && (!isRed(rule) || shown.length === 0) && <p class="note">{rule.detail}</p>}
        {shown.map((finding) => (
          <FindingLine page={page} finding={finding} route={route} />
        ))}
        {more}
      </div>
    </li>
  );
}

export function Rules({ page, gate, route }: { page: RunPage; gate: GateView; route: PageRoute }): VNode {
  const red = gate.rules.filter(isRed);
  const others = gate.rules.filter((rule) => !isRed(rule));
  const list = (rules: RuleView[]): VNode => (
    <ul class="rules">
      {rules.map((rule) => (
        <Rule page={page} rule={rule} route={route} />
      ))}
    </ul>
  );
  return (
    <Panel title={red.length > 0 ? 'Rules not met' : 'Rules'}>
      {list(red.length > 0 ? red : others)}
      {[topUpLine(gate), ...gate.notes].map((note) => note && <p class="note">{note}</p>)}
      {red.length > 0 && <Fold summary={plural(others.length, 'other rule')}>{list(others)}</Fold>}
    </Panel>
  );
}

export function Changes({ gate }: { gate: GateReport }): VNode {
  const title = 'Changed since the baseline';
  if (gate.baseline === null)
    return <Panel title={title} note='There is no baseline: "toolreel baseline" makes one.' />;
  return (
    <Panel title={title}>
      {gate.changes?.length ? (
        <ul class="changes">
          {gate.changes.map(({ kind, detail }) => (
            <li key={kind}>
              <Chip tone="confirm">{kind}</Chip> {detail}
            </li>
          ))}
        </ul>
      ) : (
        <p>{sentence(changeLines(gate).join())}</p>
      )}
      <p class="note">Baseline: {gate.baseline}</p>
    </Panel>
  );
}
