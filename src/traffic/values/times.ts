const ISO =
  '\\d{4}[-/]\\d\\d[-/]\\d\\d[T ]\\d\\d:\\d\\d(?::\\d\\d(?:[.,]\\d+)?)?(?:Z| ?UTC| ?[+-]\\d\\d:?\\d\\d)?';
const HTTP_DATE = '[A-Z][a-z]{2}, \\d\\d? [A-Z][a-z]{2} \\d{4} \\d\\d:\\d\\d:\\d\\d (?:GMT|UTC|[+-]\\d{4})';
const COMPACT = '\\d{8}T\\d{6}Z';

/** The source of a pattern that finds a written time inside a text. */
export const WRITTEN_TIME = `${ISO}|${HTTP_DATE}|${COMPACT}`;

const WHOLE_TIME = new RegExp(`^(?:${WRITTEN_TIME})$`);
/** Seconds, milliseconds, microseconds or nanoseconds since 1970, between the years 2001 and 2096. */
const SINCE_1970 = /^[1-3]\d{9}(\d{3}){0,3}(\.\d+)?$/;
const ISO_PARTS = /^(\d{4}-\d\d-\d\d)([T ])(\d\d:\d\d:\d\d)(\.\d+)?(.*)$/;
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

/** A moment so much later, written as the first one is. Undefined for a spelling other than ISO or a count since 1970. */
export function movedBy(text: string, ms: number): string | undefined {
  const days = dayIn(text);
  if (days !== undefined)
    return new Date((days + Math.round(ms / DAY_MS)) * DAY_MS).toISOString().slice(0, 10);
  if (SINCE_1970.test(text)) {
    const [whole = '', fraction] = text.split('.');
    if (whole.length > 10) return String(BigInt(whole) + BigInt(ms) * 10n ** BigInt(whole.length - 13));
    return String(
      fraction ? Math.round(Number(text) * 1000 + ms) / 1000 : Number(text) + Math.round(ms / 1000),
    );
  }
  const [, day, separator = '', time, fraction = '', zone] = ISO_PARTS.exec(text) ?? [];
  if (!day) return undefined;
  const moved = new Date(
    Date.parse(`${day}T${time}${fraction}Z`) + (fraction ? ms : Math.round(ms / 1000) * 1000),
  );
  const written = moved
    .toISOString()
    .slice(0, fraction ? 23 : 19)
    .replace('T', separator);
  return written + fraction.slice(4) + zone;
}
