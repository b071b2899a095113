import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { LongText, PackedBytes, PackPlace, TrialDetail } from '../page.js';
import { currentPacks, packKeyOf, packsVersion, readPack, textOfBytes, useUnpacked } from './packs.js';
import { contentOfRow, rowsOf } from './rows.js';
import { searchPattern } from './search-pattern.js';

const TYPING_PAUSE_MS = 150;

/** The one search: of everything in the page's packs, be it a run's trials, a session or a recording's files. */
export class Found {
  readonly pattern: RegExp;
  /** Some value is longer than the page holds, and so was not searched to its end. */
  isPartial = false;
  private readonly counts = new Map<string, number>();

  constructor(readonly wanted: string) {
    this.pattern = searchPattern(wanted);
  }

  /** How many of a packed item's rows match. */
  countAt(place: PackPlace): number {
    return this.counts.get(packKeyOf(place)) ?? 0;
  }

  /** Long values are packed before whatever uses them, so by then they are counted. */
  isIn(value: unknown): boolean {
    if (typeof value === 'string') return this.pattern.test(value);
    if (typeof value !== 'object' || value === null) return false;
    const { place, start, isCut } = value as Partial<LongText>;
    this.isPartial ||= Boolean(isCut);
    if (place) return this.countAt(place) > 0;
    return start === undefined ? Object.values(value).some((inner) => this.isIn(inner)) : this.isIn(start);
  }

  take(item: unknown, place: PackPlace): void {
    const count = searchedIn(item).filter((value) => this.isIn(value)).length;
    if (count > 0) this.counts.set(packKeyOf(place), count);
  }
}

function searchedIn(item: unknown): unknown[] {
  if (typeof item === 'string') return [item];
  const { base64, calls, checks, said, extras, error } = item as Partial<TrialDetail & PackedBytes>;
  if (base64 !== undefined) return [[base64, textOfBytes(base64)]];
  if (!calls) return [];
  const ofTrial = [checks?.map(({ reason }) => reason), said, extras?.map(({ text }) => text), error];
  return [...rowsOf(item as TrialDetail).map(contentOfRow), ofTrial];
}

let latest: { key: string; found: Promise<Found> } | undefined;

/** It gives up when another search begins. Nobody is then waiting for it. */
async function searchPacks(wanted: string, key: string): Promise<Found> {
  await new Promise((resume) => setTimeout(resume, TYPING_PAUSE_MS));
  const [found, { from, to }, own] = [new Found(wanted), await currentPacks(), latest];
  for (let pack = from; pack < to; pack++) {
    if (latest !== own || own?.key !== key) return new Promise(() => {});
    for (const [item, value] of (await readPack(pack)).entries()) found.take(value, { pack, item });
  }
  return found;
}

export interface Search {
  /** Absent with nothing to look for, and until the search is done. */
  found?: Found;
  searching: boolean;
}

export function useSearch(q = ''): Search {
  const wanted = q.trim();
  const key = `${packsVersion()} ${wanted}`;
  const found = useUnpacked(
    () => {
      if (wanted === '') return undefined;
      if (latest?.key !== key) latest = { key, found: searchPacks(wanted, key) };
      return latest.found;
    },
    key,
    wanted,
  );
  return { found, searching: wanted !== '' && !found };
}

/** Every text under it marks what was found. */
export const SearchContext = createContext<Search>({ searching: false });

export function useFound(): Found | undefined {
  return useContext(SearchContext).found;
}
