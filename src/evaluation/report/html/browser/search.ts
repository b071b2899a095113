import { useMemo } from 'preact/hooks';
import type { Cell, LongText, RunPage, TrialDetail, TrialMark } from '../page.js';
import { packCount, packKeyOf, readPack, useUnpacked } from './packs.js';
import type { PageRoute } from './route.js';

const TYPING_PAUSE_MS = 150;

/** Long texts are packed before the trials that use them, so `found` already knows about those. */
function holds(value: unknown, wanted: string, found: ReadonlySet<string>): boolean {
  if (typeof value === 'string') return value.toLowerCase().includes(wanted);
  if (typeof value !== 'object' || value === null) return false;
  const { place } = value as Partial<LongText>;
  return place
    ? found.has(packKeyOf(place))
    : Object.values(value).some((inner) => holds(inner, wanted, found));
}

/** Of a trial, what the agent did and said and why it failed; not the report's own words. */
function searchable(item: unknown): unknown {
  const { calls, checks, said, extras, error } = item as Partial<TrialDetail>;
  if (!calls) return item;
  const made = calls.map(({ tool, args, result }) => [tool, args, result]);
  return [made, checks?.map(({ reason }) => reason), said, extras?.map(({ text }) => text), error];
}

/** The packed items that hold the text. */
async function searchPacks(wanted: string, signal: AbortSignal): Promise<Set<string>> {
  await new Promise((resume) => setTimeout(resume, TYPING_PAUSE_MS));
  const found = new Set<string>();
  const count = await packCount();
  for (let pack = 0; pack < count && !signal.aborted; pack++) {
    for (const [item, value] of (await readPack(pack)).entries()) {
      if (holds(searchable(value), wanted, found)) found.add(packKeyOf({ pack, item }));
    }
  }
  return found;
}

/** `show` is "failed", a verdict, or "check:" and the name of a failed check. */
function isShown({ verdict, kinds = [] }: TrialMark, show: string | undefined): boolean {
  if (show === 'failed') return verdict !== 'pass';
  return !show || show === verdict || kinds.some((kind) => show === `check:${kind}`);
}

export interface Matches {
  /** Each with only its matching trials. */
  cells: Cell[];
  searching: boolean;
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
  const found = useUnpacked((signal) => (wanted ? searchPacks(wanted, signal) : undefined), wanted);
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
          isShown(mark, show) && (whole || Boolean(found?.has(packKeyOf(mark.place))));
        return { ...cell, trials: cell.trials.filter(matches) };
      })
      .filter(({ trials }) => trials.length > 0);
  }, [page, wanted, found, show, of]);
  return { cells, searching: wanted !== '' && !found };
}
