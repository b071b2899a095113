import { distance } from 'fastest-levenshtein';

/** ` Did you mean "x"?`, or nothing when no known name is close. */
export function didYouMean(name: string, known: Iterable<string>): string {
  const plain = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, '');
  const ranked = [...known].map((option) => ({ option, gap: distance(plain(name), plain(option)) }));
  const [best] = ranked.sort((a, b) => a.gap - b.gap);
  return best && best.gap <= Math.max(2, name.length / 4) ? ` Did you mean "${best.option}"?` : '';
}
