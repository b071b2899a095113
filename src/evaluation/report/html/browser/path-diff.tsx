import { diffArrays } from 'diff';
import type { VNode } from 'preact';
import type { CallView, Cell, RunPage, TrialDetail, TrialMark } from '../page.js';
import { useItem } from './packs.js';
import { Panel, useFirst } from './parts.js';
import { trialLink } from './route.js';
import { oneLine } from './text.js';

/** Paths further apart than this have nothing to align. */
const MOST_EDITS = 1000;

interface Step {
  passing?: CallView;
  failing?: CallView;
}

/** Equal calls stand side by side; between them, so do calls of one tool with other args. */
function align(passing: CallView[], failing: CallView[], by: 'key' | 'tool' = 'key'): Step[] {
  const [left, right] = [passing, failing].map((calls) => calls.map((call) => call[by]));
  const changes = diffArrays(left ?? [], right ?? [], { maxEditLength: MOST_EDITS }) ?? [];
  const steps: Step[] = [];
  const at = { passing: 0, failing: 0 };
  const done = { ...at };
  const closeGap = (): void => {
    const [lacked, added] = [
      passing.slice(done.passing, at.passing),
      failing.slice(done.failing, at.failing),
    ];
    const apart = [...lacked.map((call) => ({ passing: call })), ...added.map((call) => ({ failing: call }))];
    for (const step of by === 'key' ? align(lacked, added, 'tool') : apart) steps.push(step);
  };
  for (const { added, removed, count } of changes) {
    if (added || removed) {
      at[added ? 'failing' : 'passing'] += count;
      continue;
    }
    closeGap();
    for (let left = count; left > 0; left--)
      steps.push({ passing: passing[at.passing++], failing: failing[at.failing++] });
    Object.assign(done, at);
  }
  Object.assign(at, { passing: passing.length, failing: failing.length });
  closeGap();
  return steps;
}

function Side({ call, other, tone }: { call?: CallView; other?: CallView; tone: string }): VNode {
  if (!call) return <div class="note absent">not called here</div>;
  const differs = other ? (other.key === call.key ? '' : 'confirm') : tone;
  return (
    <div class={differs && `differs ${differs}`}>
      <span class="note">{call.seq}</span> <strong>{call.tool}</strong> <code>{oneLine(call.args)}</code>
    </div>
  );
}

/** Of the same subject where there is one. */
function passingTrial({ cells }: RunPage, cell: Cell): { of: Cell; mark: TrialMark } | undefined {
  const of = [cell, ...cells].find((one) => one.case === cell.case && one.pass > 0);
  const mark = of?.trials.find(({ verdict }) => verdict === 'pass');
  return of && mark && { of, mark };
}

export function PathDiff({
  page,
  cell,
  calls,
}: {
  page: RunPage;
  cell: Cell;
  calls: CallView[];
}): VNode | null {
  const passing = passingTrial(page, cell);
  const other = useItem<TrialDetail>(passing?.mark.place);
  const toolCalls = (all: CallView[]): CallView[] => all.filter(({ kind }) => kind === 'tool');
  const steps = other ? align(toolCalls(other.calls), toolCalls(calls)) : [];
  const [shown, more] = useFirst(steps, 100);
  const title = 'Its path against a passing trial';
  if (!passing) return <Panel title={title} note="No trial of this case passed in this run." />;
  if (!other) return null;
  const isSame = steps.every((step) => step.passing?.key === step.failing?.key);
  return (
    <Panel title={title} note={isSame && 'The same calls in the same order: the cause lies elsewhere.'}>
      <div class="paths">
        <h3>
          <a href={trialLink({ ...passing.of, trial: passing.mark.trial })}>
            Passed: {passing.of === cell ? '' : `${passing.of.subject}, `}trial {passing.mark.trial}
          </a>
        </h3>
        <h3>This trial</h3>
        {shown.map((step) => (
          <>
            <Side call={step.passing} other={step.failing} tone="pass" />
            <Side call={step.failing} other={step.passing} tone="block" />
          </>
        ))}
      </div>
      {more}
    </Panel>
  );
}
