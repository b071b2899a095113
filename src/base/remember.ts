const MAX_REMEMBERED = 2000;
const MAX_TEXT_LENGTH = 16_384;
/** Inputs that fill the memory sooner than this do not repeat, and keeping them would only make garbage. */
const LEAST_KEPT_MS = 1000;

/** Remembers a pure function's results. Clients choose the inputs, so the memory is bounded. */
export function remembering<T>(compute: (text: string) => T): (text: string) => T {
  const results = new Map<string, T>();
  let clearedAt = Number.NEGATIVE_INFINITY;
  return (text) => {
    if (text.length > MAX_TEXT_LENGTH) return compute(text);
    const known = results.get(text);
    if (known !== undefined || results.has(text)) return known as T;
    if (results.size >= MAX_REMEMBERED) {
      if (performance.now() - clearedAt < LEAST_KEPT_MS) return compute(text);
      clearedAt = performance.now();
      results.clear();
    }
    const result = compute(text);
    results.set(text, result);
    return result;
  };
}
