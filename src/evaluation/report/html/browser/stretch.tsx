import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { ConversationRow } from './rows.js';
import { amount } from './wording.js';

const ROWS_AT_ONCE = 300;
const ROWS_BEFORE = 20;
/** Room for the search bar, which stays at the top. */
const TOP_MARGIN = 60;
const UNPACKING_MS = 1000;

/** The stretch of a long list that is drawn. It moves only to take in the row that is wanted. */
export function useStretch(
  rows: ConversationRow[],
  listName: string,
  wanted: string | undefined,
): [ConversationRow[], VNode | false, VNode | false] {
  const stretch = useMemo(() => ({ from: 0, to: ROWS_AT_ONCE, known: 0 }), [listName]);
  // One who has read to the end of a live session also sees what arrives.
  if (stretch.known > 0 && stretch.to >= stretch.known) stretch.to = Math.max(stretch.to, rows.length);
  stretch.known = rows.length;
  const [, redraw] = useState({});
  useMemo(() => {
    const at = rows.findIndex(({ key }) => key === wanted);
    if (at === -1 || (at >= stretch.from && at < stretch.to)) return;
    stretch.from = Math.max(0, at - ROWS_BEFORE);
    stretch.to = stretch.from + ROWS_AT_ONCE;
  }, [stretch, wanted, rows.some(({ key }) => key === wanted)]);
  const { from, to } = stretch;
  const more = (label: string, left: number, change: Partial<typeof stretch>): VNode | false =>
    left > 0 && (
      <button type="button" class="more" onClick={() => redraw({ ...Object.assign(stretch, change) })}>
        {`${label} (${amount(left)} left)`}
      </button>
    );
  return [
    rows.slice(from, to),
    more('Show earlier', from, { from: Math.max(0, from - ROWS_AT_ONCE) }),
    more('Show more', rows.length - to, { to: to + Math.max(ROWS_AT_ONCE, to - from) }),
  ];
}

/** Scrolls to what was found in a row, or else to its head, unless that is in sight. */
function reveal(key: string): void {
  const row = document.getElementById(key);
  const spot = row?.querySelector('pre mark.found') ?? row;
  const top = spot?.getBoundingClientRect().top ?? TOP_MARGIN;
  if (top < TOP_MARGIN || top > innerHeight - TOP_MARGIN) scrollBy(0, top - innerHeight / 3);
}

const OWN_MOVES = ['pointerdown', 'wheel', 'keydown', 'popstate'];

/** A row's long texts are unpacked after it is drawn, and move what follows them. */
export function useReveal(key: string | undefined, matches: ConversationRow[]): void {
  useEffect(() => {
    if (key === undefined) return;
    const until = performance.now() + UNPACKING_MS;
    const watcher = new ResizeObserver(() => performance.now() < until && reveal(key));
    const stop = (): void => watcher.disconnect();
    reveal(key);
    watcher.observe(document.body);
    for (const type of OWN_MOVES) addEventListener(type, stop);
    return () => {
      stop();
      for (const type of OWN_MOVES) removeEventListener(type, stop);
    };
  }, [key, matches]);
}
