import { useMemo } from 'preact/hooks';
import type { Cell, RunPage, TrialMark } from '../page.js';
import { type Search, useSearch } from './found.js';
import type { PageRoute } from './route.js';

/** `show` is "failed", a verdict, or "check:" and the name of a failed check. */
function isShown({ verdict, kinds = [] }: TrialMark, show: string | undefined): boolean {
  if (show === 'failed') return verdict !== 'pass';
  return !show || show === verdict || kinds.some((kind) => show === `check:${kind}`);
}

export interface Matches extends Search {
  /** Each with only its matching trials. */
  cells: Cell[];
}

/** Cases that the gate names come first, then the lowest pass rates. */
function worstFirst({ cells, gate }: RunPage): Cell[] {
  const named = new Set(
    gate?.rules.flatMap(({ subject = '', findings }) =>
      findings.filter(({ status }) => status !== 'pass').map((finding) => `${subject}/${finding.case}`),
    ),
  );
  const rank = (cell: Cell): number =>
    cell.pass / cell.runs - (named.has(`${cell.subject}/${cell.case}`) || named.has(`/${cell.case}`) ? 2 : 0);
  return cells.toSorted((a, b) => rank(a) - rank(b));
}

export function useMatches(page: RunPage, { q = '', show, of }: PageRoute): Matches {
  const wanted = q.trim().toLowerCase();
  const { found, searching } = useSearch(q);
  const cells = useMemo(() => {
    const cases = new Map(page.cases.map((one) => [one.id, one]));
    const isNamed = (cell: Cell): boolean => {
      const one = cases.get(cell.case);
      const names = [cell.case, page.subjects.length > 1 ? cell.subject : '', ...(one?.labels ?? [])];
      return names.some((name) => name.toLowerCase().includes(wanted));
    };
    return worstFirst(page)
      .filter(({ subject }) => !of || subject === of)
      .map((cell) => {
        const whole = isNamed(cell);
        const matches = (mark: TrialMark): boolean =>
          isShown(mark, show) && (whole || Boolean(found?.countAt(mark.place)));
        return { ...cell, trials: cell.trials.filter(matches) };
      })
      .filter(({ trials }) => trials.length > 0);
  }, [page, wanted, found, show, of]);
  return { cells, found, searching };
}
