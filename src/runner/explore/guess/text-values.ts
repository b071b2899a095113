import { dayIn } from '../../../traffic/values/times.js';

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const MONTH = `(${MONTHS.join('|')})[a-z]*\\.?`;
const DAY = '(\\d{1,2})(?:st|nd|rd|th)?';
const YEAR = '(?:,? (\\d{4}))?';
const WRITTEN_DAY = new RegExp(`\\b(?:${MONTH} ${DAY}|${DAY} (?:of )?${MONTH})\\b${YEAR}`, 'gi');

/** "May 24" and "24th of May", as `2027-05-24`. */
export function daysWrittenIn(text: string, usualYear: number): string[] {
  return [...text.matchAll(WRITTEN_DAY)].flatMap(([, monthFirst, dayAfter, dayFirst, monthAfter, year]) => {
    const month = MONTHS.indexOf((monthFirst ?? monthAfter ?? '').toLowerCase()) + 1;
    const parts = [year ?? usualYear, month, dayAfter ?? dayFirst];
    const day = parts.map((part) => String(part).padStart(2, '0')).join('-');
    return dayIn(day) === undefined ? [] : [day];
  });
}

const TOKEN = /[\p{L}\p{N}]+(?:[-_.@+]+[\p{L}\p{N}]+)*/gu;
const QUOTED = /["“`]([^"”`\n]{1,80})["”`]/g;
const NAME_OF_WORDS = /\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)+/gu;
const PATH = /[\w.-]+(?:\/[\w.-]*\w)+/g;

/** The parts of a text that could be an argument: words, ids, paths, names and whatever is quoted. */
export function tokensIn(text: string): string[] {
  return [QUOTED, NAME_OF_WORDS, PATH, TOKEN].flatMap((pattern) =>
    [...text.matchAll(pattern)].map(([whole, inner]) => inner ?? whole),
  );
}

export const DAY_SHAPE = 'day';
export const NUMBER_SHAPE = '9';

/** What values of one kind have in common: `ada_li_12` and `bo_ng_7` are `a_a_9`, and `K1NW8N` is `CODE6`. */
export function valueShapeOf(text: string): string {
  if (dayIn(text) !== undefined) return DAY_SHAPE;
  if (/^[A-Z\d]{2,}$/.test(text) && /[A-Z]/.test(text)) return `CODE${text.length}`;
  const shapeOfRun = (run: string): string => {
    if (/\d/.test(run)) return /^\d+$/.test(run) ? NUMBER_SHAPE : 'x';
    return /^\p{Lu}/u.test(run) ? 'A' : 'a';
  };
  return text.replace(/[\p{L}\p{N}]+/gu, shapeOfRun);
}

/** Ordinary words have this shape too, so it says little about a value. */
export const isShapeOfWords = (shape: string): boolean => /^[aA]( [aA])*$/.test(shape);
