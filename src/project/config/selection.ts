import * as z from 'zod';
import { ToolreelError } from '../../base/errors.js';
import { didYouMean } from '../../base/text/suggestion.js';

const names = z.array(z.string()).default([]);

/** What `--case`, `--tag` and `--subject` picked. An empty list picks everything. */
export const selectionSchema = z.object({ cases: names, tags: names, subjects: names });
export type Selection = z.infer<typeof selectionSchema>;
export const EVERYTHING: Selection = { cases: [], tags: [], subjects: [] };

/** A case is picked by its id or by any one of its tags. */
export function isSelected({ cases, tags }: Selection, id: string, ownTags: readonly string[]): boolean {
  if (cases.length === 0 && tags.length === 0) return true;
  return cases.includes(id) || ownTags.some((tag) => tags.includes(tag));
}

/** A misspelt name would otherwise pick nothing, and nothing always passes. */
export function requireKnown(noun: string, wanted: readonly string[], known: readonly string[]): void {
  const unknown = wanted.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const listed = [...new Set(known)].slice(0, 20).join(', ') || 'none';
  throw new ToolreelError(
    'usage',
    `there is no ${noun} "${unknown}".`,
    didYouMean(unknown, known).trim() || `Known: ${listed}.`,
  );
}

/** The cases to run: those picked, less the retired ones. */
export function selectCases<T extends { id: string; tags: string[]; retired?: unknown }>(
  cases: readonly T[],
  selection: Selection,
): T[] {
  const live = cases.filter((one) => !one.retired);
  requireKnown(
    'active case',
    selection.cases,
    live.map((one) => one.id),
  );
  requireKnown(
    'tag',
    selection.tags,
    live.flatMap((one) => one.tags),
  );
  if (live.length === 0)
    throw new ToolreelError('usage', 'there is no case to run.', 'Write a case file first.');
  return live.filter((one) => isSelected(selection, one.id, one.tags));
}
