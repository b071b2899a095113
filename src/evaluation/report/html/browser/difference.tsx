import { type Change, diffWordsWithSpace } from 'diff';
import type { VNode } from 'preact';

/** Texts further apart than this are marked as a whole. */
const MOST_EDITS = 400;
const CONTEXT = 60;

/** What two long texts share is cut down to the words around each change. */
function withoutMiddle(text: string, isFirst: boolean, isLast: boolean): string {
  if (text.length <= 3 * CONTEXT) return text;
  return `${isFirst ? '' : text.slice(0, CONTEXT)} … ${isLast ? '' : text.slice(-CONTEXT)}`;
}

interface DifferenceProps {
  path: string;
  /** Each side's name and value; the value is absent where the side lacks the field. */
  before: [name: string, value: string | undefined];
  after: [name: string, value: string | undefined];
}

/** One field in which two calls differ, with the words that differ marked. */
export function FieldDifference({ path, before, after }: DifferenceProps): VNode {
  const [[, left = ''], [, right = '']] = [before, after];
  const pieces: Pick<Change, 'value' | 'added' | 'removed'>[] = diffWordsWithSpace(left, right, {
    maxEditLength: MOST_EDITS,
  }) ?? [
    { value: left, added: false, removed: true },
    { value: right, added: true, removed: false },
  ];
  const side = (hidden: 'added' | 'removed', text: string): VNode => (
    <code>
      {text === '' && <i>absent</i>}
      {pieces.map(({ value, ...piece }, at) => {
        if (piece.added || piece.removed) return !piece[hidden] && <mark>{value}</mark>;
        return withoutMiddle(value, at === 0, at === pieces.length - 1 && at > 0);
      })}
    </code>
  );
  return (
    <div class="difference">
      <code class="path">{path}</code>
      <div class="block">
        <span>− {before[0]}</span>
        {side('added', left)}
      </div>
      <div class="pass">
        <span>+ {after[0]}</span>
        {side('removed', right)}
      </div>
    </div>
  );
}
