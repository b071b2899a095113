export function percent(share: number): string {
  return `${Number((share * 100).toFixed(1))}%`;
}

/** Enough digits to tell two figures apart, and no more. */
export function figure(value: number): string {
  return String(Number(Math.abs(value) >= 100 ? value.toFixed(1) : value.toPrecision(4)));
}

export function fraction({ pass, runs }: { pass: number; runs: number }): string {
  return `${pass}/${runs}`;
}

/** The first few of a list, and how many more there are. */
export function truncatedList(items: readonly string[], shown = 5, separator = ', '): string {
  const more = items.length > shown ? ` and ${items.length - shown} more` : '';
  return items.slice(0, shown).join(separator) + more;
}

/** As `someOf`, for a list whose count of the rest is an item of its own. */
export function truncatedItems(items: readonly string[], shown: number): string[] {
  const more = items.length > shown ? [`and ${items.length - shown} more`] : [];
  return [...items.slice(0, shown), ...more];
}

export function plural(count: number, noun: string, many = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : many}`;
}
