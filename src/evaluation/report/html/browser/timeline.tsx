import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Check } from '../../../runs/results.js';
import type { Calls } from '../page.js';
import { CallRow } from './call.js';
import { useFound } from './found.js';
import { useMatchSteps } from './match-steps.js';
import { callLink, type PageRoute } from './route.js';
import { type ConversationRow, rowsOf } from './rows.js';
import { useReveal, useStretch } from './stretch.js';
import { FoldedText, TextBlock } from './text.js';
import { Oddities, TimelineBar } from './timeline-bar.js';

/** A few calls are seen at a glance. */
const MANY_CALLS = 12;

interface PlainRowProps {
  row: Exclude<ConversationRow, { kind: 'call' }>;
  isFound: boolean;
  /** There is nothing else to read. */
  isAlone: boolean;
}

function PlainRow({ row, isFound, isAlone }: PlainRowProps): VNode {
  return (
    <li class={row.kind} id={row.key} data-found={isFound || undefined}>
      {row.kind === 'turn' && <h3>Turn {row.number}</h3>}
      {row.kind === 'rest' && <FoldedText name={row.name} text={row.text} open={isAlone} />}
      {(row.kind === 'input' || row.kind === 'reply') && [
        <h3>{row.kind === 'input' ? 'User' : 'Reply'}</h3>,
        <TextBlock text={row.text} prose />,
      ]}
    </li>
  );
}

/** The calls that were made for a call follow it, in a list of their own. */
function nestedRows(rows: ConversationRow[], draw: (row: ConversationRow) => VNode): VNode[] {
  const top: VNode[] = [];
  const lists = new Map<number | undefined, VNode[]>();
  const hosts = new Set(rows.map((row) => row.kind === 'call' && row.call.parent));
  for (const row of rows) {
    const call = row.kind === 'call' ? row.call : undefined;
    const list = lists.get(call?.parent) ?? top;
    list.push(draw(row));
    if (!call || !hosts.has(call.seq)) continue;
    const inner: VNode[] = [];
    lists.set(call.seq, inner);
    list.push(
      <li key={`for-${call.seq}`} class="nest">
        <ol aria-label={`Made for call ${call.seq}`}>{inner}</ol>
      </li>,
    );
  }
  return top;
}

interface TimelineProps {
  content: Calls;
  route: PageRoute;
  checks?: Check[];
  /** A search leaves only its matches, until the reader asks for the rest. */
  narrows?: boolean;
}

/** A trial, a session or a take, as a conversation. */
export function Timeline({ content, route, checks = [], narrows = false }: TimelineProps): VNode {
  const { calls, record } = content;
  const found = useFound();
  const [onlyMatches, setOnlyMatches] = useState(narrows);
  const all = useMemo(() => rowsOf(content), [content]);
  const bySeq = useMemo(() => new Map(calls.map((call) => [call.seq, call])), [calls]);
  const delegated = useMemo(
    () => new Set(calls.map(({ said, via, parent }) => (said?.text || via === 'model') && parent)),
    [calls],
  );

  const target = route.call && `call-${route.call}`;
  const { matches, current, wanted, onStep } = useMatchSteps(all, target);
  const [shown, earlier, later] = useStretch(
    found && onlyMatches ? matches : all,
    `${route.part} ${onlyMatches && found?.wanted}`,
    wanted,
  );
  useReveal(calls.length > 0 || !target ? wanted : undefined, matches);
  useEffect(() => {
    if (!target || document.activeElement?.matches('input')) return;
    document.getElementById(target)?.querySelector('summary')?.focus({ preventScroll: true });
  }, [target, route.part, calls.length > 0]);

  const matching = new Set(matches);
  const draw = (row: ConversationRow): VNode =>
    row.kind === 'call' ? (
      <CallRow
        key={row.key}
        call={row.call}
        host={bySeq.get(row.call.parent ?? 0)}
        isDelegated={delegated.has(row.call.seq)}
        address={callLink(route, row.call.seq)}
        failures={checks.filter(({ seq }) => seq?.includes(row.call.seq))}
        isTarget={row.key === target}
        isFound={matching.has(row)}
        isCurrentMatch={row.key === wanted && !target}
        record={record}
      />
    ) : (
      <PlainRow key={row.key} row={row} isFound={matching.has(row)} isAlone={all.length === 1} />
    );
  return (
    <>
      <TimelineBar
        {...{ route, current, onlyMatches, onStep }}
        matches={matches.length}
        onNarrow={setOnlyMatches}
      />
      {calls.length > MANY_CALLS && <Oddities calls={calls} route={route} />}
      {earlier}
      <ol class={calls.length < 1000 ? 'timeline' : 'timeline long'}>{nestedRows(shown, draw)}</ol>
      {later}
      {calls.length === 0 && !content.rest && <p class="note">It made no call.</p>}
    </>
  );
}
