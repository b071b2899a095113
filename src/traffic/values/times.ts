const ISO =
  '\\d{4}[-/]\\d\\d[-/]\\d\\d[T ]\\d\\d:\\d\\d(?::\\d\\d(?:[.,]\\d+)?)?(?:Z| ?UTC| ?[+-]\\d\\d:?\\d\\d)?';
const HTTP_DATE = '[A-Z][a-z]{2}, \\d\\d? [A-Z][a-z]{2} \\d{4} \\d\\d:\\d\\d:\\d\\d (?:GMT|UTC|[+-]\\d{4})';
const COMPACT = '\\d{8}T\\d{6}Z';

/** The source of a pattern that finds a written time inside a text. */
export const WRITTEN_TIME = `${ISO}|${HTTP_DATE}|${COMPACT}`;

const WHOLE_TIME = new RegExp(`^(?:${WRITTEN_TIME})$`);
/** Seconds, milliseconds, microseconds or nanoseconds since 1970, between the years 2001 and 2096. */
const SINCE_1970 = /^[1-3]\d{9}(\d{3}){0,3}(\.\d+)?$/;
const DAY = /^\d{4}-\d\d-\d\d$/;

export const DAY_MS = 86_400_000;

/** Milliseconds since 1970, if the text is a moment. One with no zone is read as UTC. */
export function momentIn(text: string): number | undefined {
  if (SINCE_1970.test(text)) return Number(text) / 10 ** ((text.split('.')[0] as string).length - 13);
  if (!WHOLE_TIME.test(text)) return undefined;
  const spelled = text
    .replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)/, '$1-$2-$3T$4:$5:')
    .replace(/(?<=:\d\d),/, '.');
  const moment = Date.parse(/(Z|UTC|GMT|[+-]\d\d:?\d\d)$/.test(spelled) ? spelled : `${spelled}Z`);
  return Number.isNaN(moment) ? undefined : moment;
}

/** The days since 1970, if the text is a date with no time. */
export function dayIn(text: string): number | undefined {
  const day = DAY.test(text) ? Date.parse(text) / DAY_MS : Number.NaN;
  return Number.isNaN(day) ? undefined : day;
}
