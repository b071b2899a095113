import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { differences } from '../../../../base/json/differences.js';
import { type Json, stringifyJson, tryParseJson } from '../../../../base/json/value.js';
import { plural } from '../../../../base/text/figures.js';
import type { Slot } from '../../../runs/trial.js';
import type { CallView, Cell, RunPage, Text, TrialDetail, TrialMark } from '../page.js';
import { FieldDifference } from './difference.js';
import { useItem } from './packs.js';
import { Panel, useFirst } from './parts.js';
import { alignPaths, isEqualStep, withoutLongStretches } from './path-steps.js';
import { type PageRoute, trialLink } from './route.js';
import { oneLine } from './text.js';

interface SideProps {
  call?: CallView;
  other?: CallView;
  tone: string;
  href: string;
}

function Side({ call, other, tone, href }: SideProps): VNode {
  if (!call) return <div class="note absent">not called here</div>;
  const differs = other ? (other.key === call.key ? '' : 'confirm') : tone;
  return (
    <div class={differs && `differs ${differs}`}>
      <a class="note" href={href}>
        {call.seq}
      </a>{' '}
      <strong>{call.tool}</strong> <code>{oneLine(call.args)}</code>
    </div>
  );
}

/** As much of it as the page holds; undefined until that is unpacked. */
function useWhole(text: Text): string | undefined {
  const unpacked = useItem<string>(typeof text === 'string' ? undefined : text.place);
  if (typeof text === 'string') return text;
  return text.place ? unpacked : text.start;
}

const shown = (value: Json | undefined): string | undefined =>
  value === undefined ? undefined : stringifyJson(value);

/** The args in which two calls of one tool differ, wherever in them that is. */
function ArgDifferences({ passing, failing }: { passing: CallView; failing: CallView }): VNode | null {
  const [left, right] = [useWhole(passing.args), useWhole(failing.args)];
  const found = useMemo(() => {
    if (left === undefined || right === undefined) return undefined;
    const [before, after] = [tryParseJson(left), tryParseJson(right)];
    return before === undefined || after === undefined ? null : differences(before, after);
  }, [left, right]);
  const [first, more] = useFirst(found ?? [], 5);
  if (found === undefined) return null;
  return (
    <section class="across">
      {found === null && (
        <p class="note">These args are longer than the report holds. The trials' folders have them.</p>
      )}
      {found?.length === 0 && (
        <p class="note">{`The same args, for ${passing.upstream} and for ${failing.upstream}.`}</p>
      )}
      {first.map(({ path, before, after }) => (
        <FieldDifference
          path={path}
          before={['passed', shown(before)]}
          after={['this trial', shown(after)]}
        />
      ))}
      {more}
    </section>
  );
}

/** Of the same subject where there is one. */
function passingTrial({ cells }: RunPage, cell: Cell): { of: Cell; mark: TrialMark } | undefined {
  const of = [cell, ...cells].find((one) => one.case === cell.case && one.pass > 0);
  const mark = of?.trials.find(({ verdict }) => verdict === 'pass');
  return of && mark && { of, mark };
}

interface PathDiffProps {
  page: RunPage;
  cell: Cell;
  slot: Slot;
  calls: CallView[];
  route: PageRoute;
}

export function PathDiff({ page, cell, slot, calls, route }: PathDiffProps): VNode | null {
  const passing = passingTrial(page, cell);
  const other = useItem<TrialDetail>(passing?.mark.place);
  const steps = useMemo(() => {
    const toolCalls = (all: CallView[]): CallView[] => all.filter(({ kind }) => kind === 'tool');
    return other ? alignPaths(toolCalls(other.calls), toolCalls(calls)) : [];
  }, [other, calls]);
  const [first, more] = useFirst(withoutLongStretches(steps), 100);
  const title = 'Its path against a passing trial';
  if (!passing) return <Panel title={title} note="No trial of this case passed in this run." />;
  if (!other) return null;
  const passed = { ...passing.of, trial: passing.mark.trial };
  return (
    <Panel
      title={title}
      note={steps.every(isEqualStep) && 'The same calls in the same order: the cause lies elsewhere.'}
    >
      <div class="paths">
        <h3>
          <a href={trialLink(passed, route)}>
            Passed: {passing.of === cell ? '' : `${passed.subject}, `}trial {passed.trial}
          </a>
        </h3>
        <h3>This trial</h3>
        {first.map((step) =>
          typeof step === 'number' ? (
            <p class="note across">{plural(step, 'equal call')}</p>
          ) : (
            <>
              <Side
                call={step.passing}
                other={step.failing}
                tone="pass"
                href={trialLink(passed, route, step.passing?.seq)}
              />
              <Side
                call={step.failing}
                other={step.passing}
                tone="block"
                href={trialLink(slot, route, step.failing?.seq)}
              />
              {step.passing && step.failing && !isEqualStep(step) && (
                <ArgDifferences passing={step.passing} failing={step.failing} />
              )}
            </>
          ),
        )}
      </div>
      {more}
    </Panel>
  );
}
