import { useMemo, useRef, useState } from 'preact/hooks';
import { type Found, useFound } from './found.js';
import { amendRoute } from './route.js';
import { type ConversationRow, contentOfRow } from './rows.js';

/** Always the same list, so that calls which arrive do not scroll the page. */
const NO_ROWS: ConversationRow[] = [];

interface MatchSteps {
  matches: ConversationRow[];
  /** Which of them the reader has stepped to, from 0. */
  current: number;
  /** The key of the row to show: the call in the address, or else the current match. */
  wanted: string | undefined;
  onStep(by: number): void;
}

/** A model's raw reply holds the args of the calls after it, and those are the better place to start. */
function isPlainMatch(row: ConversationRow, found: Found | undefined): boolean {
  return row.kind !== 'call' || row.call.kind !== 'model' || Boolean(found?.isIn(row.call.said));
}

/** The rows that the search found, and the reader's place among them. `target` is the key of the call in the address. */
export function useMatchSteps(rows: ConversationRow[], target: string | undefined): MatchSteps {
  const found = useFound();
  const start = useMemo(() => {
    const matches = found ? rows.filter((row) => found.isIn(contentOfRow(row))) : NO_ROWS;
    return {
      matches,
      current: Math.max(
        0,
        matches.findIndex((row) => isPlainMatch(row, found)),
      ),
    };
  }, [rows, found]);
  const [stepped, setStepped] = useState(start);
  const place = stepped.matches === start.matches ? stepped : start;
  const { matches, current } = place;
  // Once the reader has opened another call, closing it must not lead back to the match.
  const left = useRef<typeof place | undefined>(undefined);
  useMemo(() => {
    if (target) left.current = place;
  }, [target]);
  return {
    ...place,
    wanted: target || (left.current === place ? undefined : matches[current]?.key),
    onStep(by) {
      setStepped({ matches, current: (current + by + matches.length) % matches.length || 0 });
      amendRoute({ call: undefined });
    },
  };
}
