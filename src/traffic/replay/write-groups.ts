import type { CallIdentity } from './writes.js';
import { realmOf } from './writes.js';

/** Writes that follow the same `touches` list and carry the same scope arguments. */
interface Group<T> {
  touches: ReadonlySet<string> | undefined;
  scope: readonly string[];
  /** By the values of every subset of the scope: a call may carry any of those arguments. */
  cells: Map<string, T>;
}

function valuesKey(
  names: readonly string[],
  scopes: CallIdentity['scopes'],
  include: (index: number) => boolean,
): string {
  return names.length === 0
    ? ''
    : JSON.stringify(names.map((name, index) => (include(index) ? (scopes.get(name) ?? null) : null)));
}

/** Sorts writes into cells, so that those that touch a call are found without a look at the others. */
export class WriteGroups<T> {
  private readonly realms = new Map<string, Map<string, Group<T>>>();

  get isEmpty(): boolean {
    return this.realms.size === 0;
  }

  /** `join` gives what a cell holds once the write is in it. */
  add(write: CallIdentity, join: (cell: T | undefined) => T): void {
    const { upstream, tool, rules, scopes } = write;
    const groups = this.realms.get(realmOf(write)) ?? new Map<string, Group<T>>();
    const scope = rules.scope.filter((name) => scopes.has(name));
    const groupKey = JSON.stringify([rules.touches ? [upstream, tool] : null, scope]);
    const group = groups.get(groupKey) ?? { touches: rules.touches, scope, cells: new Map() };
    this.realms.set(realmOf(write), groups.set(groupKey, group));
    for (let subset = 0; subset < 2 ** scope.length; subset++) {
      const key = valuesKey(scope, scopes, (index) => (subset & (1 << index)) !== 0);
      group.cells.set(key, join(group.cells.get(key)));
    }
  }

  /** Every write that touches the call is in exactly one of these. */
  touching(call: CallIdentity): T[] {
    const { tool, scopes } = call;
    const found: T[] = [];
    for (const { touches, scope, cells } of this.realms.get(realmOf(call))?.values() ?? []) {
      const cell = touches?.has(tool) === false ? undefined : cells.get(valuesKey(scope, scopes, () => true));
      if (cell !== undefined) found.push(cell);
    }
    return found;
  }
}
