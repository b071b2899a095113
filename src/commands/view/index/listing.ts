import { statSync } from 'node:fs';
import { explain } from '../../../base/errors.js';
import type { HomeList, Listed } from '../../../evaluation/report/html/page.js';

const PAGE_ITEMS = 15;

/** What is known of an item once it has been read. */
export interface Description extends Omit<Listed, 'name' | 'href'> {
  isFailure: boolean;
  /** Further words that a search finds it by. */
  words?: string[];
}

/** An item is read only if it is on the page, or a filter has to look at it. */
export interface IndexEntry extends Pick<Listed, 'name' | 'href'> {
  describe(): Description;
}

export interface IndexQuery {
  /** In lower case. An item must have them all. */
  words: string[];
  onlyFailures: boolean;
  /** From 1. */
  page: number;
}

/** One damaged item must not take its list down. */
function described({ describe, ...entry }: IndexEntry): Listed & Description {
  try {
    return { ...entry, ...describe() };
  } catch (error) {
    return { ...entry, note: explain(error), status: { tone: 'block', text: 'Unreadable' }, isFailure: true };
  }
}

function matches(item: Listed & Description, { words, onlyFailures }: IndexQuery): boolean {
  if (onlyFailures && !item.isFailure) return false;
  const text = [item.name, item.note, item.status?.text, item.time, ...(item.words ?? [])]
    .join('\n')
    .toLowerCase();
  return words.every((word) => text.includes(word));
}

/** The asked page of the entries that match; the last one, where there are fewer. */
export function pageOfList(all: IndexEntry[], query: IndexQuery): Pick<HomeList, 'items' | 'paging'> {
  const isFiltered = query.onlyFailures || query.words.length > 0;
  const found = isFiltered ? all.filter((entry) => matches(described(entry), query)) : all;
  const pages = Math.max(1, Math.ceil(found.length / PAGE_ITEMS));
  const page = Math.min(Math.max(1, query.page), pages);
  const skipped = (page - 1) * PAGE_ITEMS;
  const items = found.slice(skipped, skipped + PAGE_ITEMS).map((entry) => {
    const { isFailure: _isFailure, words: _words, ...item } = described(entry);
    return item;
  });
  return { items, paging: { page, pages, skipped, found: found.length, all: all.length } };
}

/** The index is asked for every second, so what has not changed is not read again. */
export class DescriptionCache {
  private readonly known = new Map<string, { stamp: string; description: Description }>();

  get(name: string, stamp: string, describe: () => Description): Description {
    const known = this.known.get(name);
    const description = known?.stamp === stamp ? known.description : describe();
    this.known.set(name, { stamp, description });
    return description;
  }
}

/** It changes when one of the files does. */
export function stampOfFiles(files: readonly string[]): string {
  const stats = files.map((file) => statSync(file, { throwIfNoEntry: false }));
  return stats.map((one) => `${one?.ctimeMs} ${one?.size}`).join();
}
