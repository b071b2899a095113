import { toolWithoutIds } from '../../../traffic/calls/path-ids.js';
import { totalTokens } from '../../grader/spending.js';
import type { Finding, GateReport } from '../../runs/gate-report.js';
import type { Check, TrialResult } from '../../runs/results.js';
import type { CallView, FindingView, GateView } from './page.js';

/** How well a trial shows a finding: not at all with a weight of zero. */
interface Showing {
  weight: number;
  seq?: number;
}

function firstCallOf({ checks }: TrialResult, concerns: (check: Check) => boolean): number | undefined {
  return checks.find((check) => !check.passed && concerns(check) && check.seq?.length)?.seq?.[0];
}

/** The first call beyond as many of its tool as the baseline made. */
function firstAddedCall({ added = [] }: Finding, calls: readonly CallView[]): number | undefined {
  const beyond = added.map(
    ({ tool, before }) =>
      calls.filter((call) => (tool === undefined ? call.kind === 'model' : call.tool === tool))[
        Math.round(before)
      ],
  );
  return beyond.find(Boolean)?.seq;
}

function showingOf(rule: string, finding: Finding, result: TrialResult, calls: readonly CallView[]): Showing {
  const { verdict } = result;
  switch (rule) {
    case 'policy':
      return {
        weight: result.policy_violations,
        seq: firstCallOf(result, ({ name }) => name === 'policy' || name === 'never'),
      };
    case 'unrecorded':
    case 'unrecorded-writes': {
      const miss = calls.find(
        ({ outcome, tool }) =>
          outcome === 'unrecorded' && (!finding.tool || toolWithoutIds(tool) === finding.tool),
      );
      return { weight: Number(miss !== undefined), seq: miss?.seq };
    }
    case 'ungraded':
      return { weight: Number(verdict === 'error' || verdict === 'incomplete') };
    case 'credits':
      return { weight: result.credits, seq: firstAddedCall(finding, calls) };
    case 'tokens':
      return {
        weight: totalTokens(result.input_tokens, result.output_tokens) ?? 0,
        seq: firstAddedCall(finding, calls),
      };
    case 'review':
    case 'missing':
    case 'min-trials':
    case 'run':
    case 'coverage':
      return { weight: 0 };
    default:
      // The other rules are about rates. Misses and crashes have rules of their own, so a plain failure says most.
      return { weight: verdict === 'fail' ? 2 : Number(verdict !== 'pass') };
  }
}

/** Finds, for each finding of a gate, the trial that shows it best. Of equals it keeps the first. */
export class RuleExamples {
  readonly view: GateView;
  private readonly byCase = new Map<
    string | undefined,
    { rule: GateView['rules'][number]; finding: FindingView; weight: number }[]
  >();

  constructor(gate: GateReport) {
    this.view = structuredClone({ ...gate, before: undefined });
    for (const rule of this.view.rules) {
      for (const finding of rule.findings) {
        const searches = this.byCase.get(finding.case) ?? [];
        searches.push({ rule, finding, weight: 0 });
        this.byCase.set(finding.case, searches);
      }
    }
  }

  /** A finding that names no case is about them all. */
  add(result: TrialResult, calls: readonly CallView[]): void {
    const { subject, case: id, trial } = result;
    for (const search of [id, undefined].flatMap((key) => this.byCase.get(key) ?? [])) {
      const { rule, finding } = search;
      if ((rule.subject ?? subject) !== subject) continue;
      const { weight, seq } = showingOf(rule.name, finding, result, calls);
      if (weight <= search.weight) continue;
      search.weight = weight;
      finding.example = { subject, case: id, trial, seq };
    }
  }
}
