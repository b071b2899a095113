import { ownField } from '../../base/json/paths.js';
import { truncatedList } from '../../base/text/figures.js';
import type { GateReport } from '../runs/gate-report.js';
import type { Summary } from '../runs/summary.js';

type Hashes = Record<string, string>;

/** The names whose hash is not the same on both sides. A name that one side lacks is left out. */
export function changedNames(before: Hashes, after: Hashes): string[] {
  return Object.keys(after).filter((name) => Object.hasOwn(before, name) && before[name] !== after[name]);
}

/** Also the names that came or went. */
function differingNames(before: Hashes, after: Hashes): string[] {
  return Object.keys({ ...before, ...after }).filter(
    (name) => ownField(before, name) !== ownField(after, name),
  );
}

function change(kind: string, names: string[]): { kind: string; detail: string }[] {
  return names.length > 0 ? [{ kind, detail: truncatedList(names) }] : [];
}

function judgeName({ judge }: Summary): string {
  return judge ? judge.resolvedModels.join(', ') || judge.requestedModel : 'none';
}

export function changesSinceBaseline(baseline: Summary, summary: Summary): GateReport['changes'] {
  const [before, now] = [baseline.hashes, summary.hashes];
  if (!before || !now) return null;
  const [oldModels, newModels] = [baseline, summary].map(({ models }) => models?.join(', ') || 'none seen');
  const [oldJudge, newJudge] = [baseline, summary].map(judgeName);
  const manifests = differingNames(before.manifests, now.manifests);
  const agents = Object.keys(now.subjects).filter(
    (name) => ownField(before.subjects, name) !== now.subjects[name],
  );
  return [
    ...change('prompt', differingNames(before.prompts, now.prompts)),
    ...change('model', oldModels === newModels ? [] : [`from ${oldModels} to ${newModels}`]),
    ...change('subject', agents),
    ...change(
      'manifest',
      manifests.map((name) => (name === '*' ? 'the tool definitions' : name)),
    ),
    ...change('policy', before.policy === now.policy ? [] : ['its rules']),
    ...change('prices', before.prices === now.prices ? [] : ['the credits that a call costs']),
    ...change('budgets', changedNames(before.budgets, now.budgets)),
    ...change('recordings', changedNames(before.recordings, now.recordings)),
    ...change('inputs', changedNames(before.tasks, now.tasks)),
    ...change('answer keys', changedNames(before.keys, now.keys)),
    ...change('rubric', changedNames(before.rubrics, now.rubrics)),
    ...change('judge', oldJudge === newJudge ? [] : [`from ${oldJudge} to ${newJudge}`]),
    ...change(
      'new cases',
      Object.keys(summary.cases).filter((id) => !ownField(baseline.cases, id)),
    ),
  ];
}
