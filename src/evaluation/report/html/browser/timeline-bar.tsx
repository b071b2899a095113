import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { plural } from '../../../../base/text/figures.js';
import { answerMarksOf } from '../../../../project/trajectory/wording.js';
import type { CallView } from '../page.js';
import { toneOfCall } from './call-headline.js';
import { SearchContext } from './found.js';
import { callLink, type PageRoute } from './route.js';
import { SearchBox } from './search-box.js';
import type { Tone } from './wording.js';

interface BarProps {
  route: PageRoute;
  matches: number;
  /** Which of them is on show, from 0. */
  current: number;
  onlyMatches: boolean;
  onStep(by: number): void;
  onNarrow(onlyMatches: boolean): void;
}

/** The search of one conversation. It stays in sight while one steps through the matches. */
export function TimelineBar({ route, matches, current, onlyMatches, onStep, onNarrow }: BarProps): VNode {
  const { found, searching } = useContext(SearchContext);
  const count = matches > 0 ? `${current + 1} of ${plural(matches, 'match', 'matches')}` : 'No call matches.';
  return (
    <div class="timeline-bar">
      <SearchBox route={route} hint="Search words, args, results and headers" onEnter={onStep} />
      <output class="note">{searching ? 'Searching…' : found && count}</output>
      {matches > 0 && (
        <div class="actions">
          <button type="button" aria-label="Previous match" onClick={() => onStep(-1)}>
            ↑
          </button>
          <button type="button" aria-label="Next match" onClick={() => onStep(1)}>
            ↓
          </button>
          <label class="note">
            <input type="checkbox" checked={onlyMatches} onChange={() => onNarrow(!onlyMatches)} /> Only
            matches
          </label>
        </div>
      )}
      {found?.isPartial && <PartialSearchNote />}
    </div>
  );
}

export function PartialSearchNote(): VNode {
  return (
    <p class="warning">Some values are too long for this report. What it leaves out was not searched.</p>
  );
}

function oddities(call: CallView): [word: string, tone: Tone][] {
  const marks = answerMarksOf(call).map((mark): [string, Tone] => [mark, 'confirm']);
  const tone = toneOfCall(call);
  if (tone === 'skipped') return marks;
  return [[(tone !== 'confirm' && call.outcome) || 'with an error', tone], ...marks];
}

/** How many calls are not plainly answered, each kind linked to its first. In a long list they would go unseen. */
export function Oddities({ calls, route }: { calls: readonly CallView[]; route: PageRoute }): VNode {
  const kinds = new Map<string, { tone: Tone; first: number; count: number }>();
  for (const call of calls) {
    for (const [word, tone] of oddities(call)) {
      const { first = call.seq, count = 0 } = kinds.get(word) ?? {};
      kinds.set(word, { tone, first, count: count + 1 });
    }
  }
  return (
    <div class="links">
      {[...kinds].map(([word, { tone, first, count }]) => (
        <a class={`chip ${tone}`} href={callLink(route, first)} title={`Go to the first, call ${first}`}>
          {`${count} ${word}`}
        </a>
      ))}
    </div>
  );
}
