// A control declares its shortcut with `aria-keyshortcuts`; this presses it.

const STEPS: Record<string, [rows: number, columns: number]> = {
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
};

/** Arrow keys move among the links of the rows marked `data-row`. */
function neighbour(from: HTMLElement, [down, right]: [number, number]): HTMLElement | undefined {
  const linksOf = (row: Element | undefined): HTMLElement[] => [...(row?.querySelectorAll('a') ?? [])];
  const rows = [...document.querySelectorAll('[data-row]')];
  const at = rows.findIndex((row) => row.contains(from));
  if (at === -1) return undefined;
  const links = linksOf(rows[at + down]);
  return links[Math.min(linksOf(rows[at]).indexOf(from) + right, links.length - 1)];
}

export function onKey(event: KeyboardEvent): void {
  const { key, ctrlKey, metaKey, altKey } = event;
  const target = event.target as HTMLElement;
  if (ctrlKey || metaKey || altKey || (key === 'Escape' && document.querySelector(':popover-open'))) return;
  if (target.matches('input, select')) {
    if (key === 'Escape') target.blur();
    return;
  }
  const step = STEPS[key];
  const control = step
    ? neighbour(target, step)
    : document.querySelector<HTMLElement>(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
  if (!control) return;
  event.preventDefault();
  if (step || control.matches('input')) control.focus();
  else control.click();
}
