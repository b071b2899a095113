import { type Leaf, leavesOf } from '../../../base/json/leaves.js';
import type { Call } from '../../calls/call.js';
import { PLACEHOLDER_PREFIX, replacePlaceholders } from '../../secrets/placeholder.js';
import type { Identities, IdentityPool } from './identities.js';

/** A text in a recorded request that holds hidden values. */
export interface HiddenSlot {
  path: Leaf['path'];
  /** What stands before, between and after them. */
  around: string[];
  pools: IdentityPool[];
}

/** No text holds it, and it marks where a placeholder stood. */
const GAP = '\u{10ffff}';

export function hiddenSlotsOf({ upstream, keyed }: Call, identities: Identities): HiddenSlot[] {
  return leavesOf(keyed).flatMap(({ path, value }) => {
    if (typeof value !== 'string' || !value.includes(PLACEHOLDER_PREFIX)) return [];
    const pools: IdentityPool[] = [];
    const gapped = replacePlaceholders(value, ({ text, ordinal }) => {
      const pool = ordinal === undefined ? undefined : identities.withAlias(upstream, text)?.pool;
      return pool && pools.push(pool) ? GAP : text;
    });
    return pools.length > 0 ? [{ path, around: gapped.split(GAP), pools }] : [];
  });
}

/** What a sent text has in the slot's gaps: `a=1;b=22` has `1` and `22` in `a=…;b=…`. Undefined if it does not fit. */
export function textsInGaps({ around }: HiddenSlot, text: string): string[] | undefined {
  const [first = '', ...rest] = around;
  const last = rest.pop() ?? '';
  if (text.length < first.length + last.length || !text.startsWith(first) || !text.endsWith(last))
    return undefined;
  let left = text.slice(first.length, text.length - last.length);
  const found: string[] = [];
  for (const between of rest) {
    const at = left.indexOf(between);
    if (at === -1) return undefined;
    found.push(left.slice(0, at));
    left = left.slice(at + between.length);
  }
  return [...found, left];
}

export function filledSlot({ around }: HiddenSlot, texts: readonly string[]): string {
  return around.map((text, at) => text + (texts[at] ?? '')).join('');
}
