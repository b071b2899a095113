/** The index of the first item above `limit` in a list that `measure` sorts, or the list's length. */
export function firstAbove<T>(sorted: readonly T[], limit: number, measure: (item: T) => number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (measure(sorted[middle] as T) > limit) high = middle;
    else low = middle + 1;
  }
  return low;
}
