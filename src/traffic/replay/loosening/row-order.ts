import type { MessageField } from '../../values/fields.js';

const rowOf = ({ path }: MessageField): number | undefined => path.find((step) => typeof step === 'number');

/** False where the values that only one row was sent with come back in another order. */
export function hasRowsInOrder(sent: readonly MessageField[], answer: readonly MessageField[]): boolean {
  const rows = new Map<string, number | undefined>();
  for (const field of sent) {
    const text = `${field.name} ${field.value}`;
    rows.set(text, rows.has(text) ? undefined : rowOf(field));
  }
  const latestRows = new Map<string, number>();
  return answer.every(({ name, value, path }) => {
    const row = rows.get(`${name} ${value}`);
    if (row === undefined) return true;
    const column = path.filter((step) => typeof step === 'string').join();
    const isLater = row >= (latestRows.get(column) ?? 0);
    latestRows.set(column, row);
    return isLater;
  });
}
