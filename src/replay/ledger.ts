import { ID_RANGE, type Subject, type Write } from './writes.js';

/** The writes that touch a call, without their order: how many, and the sum of their ids. */
export interface State {
  count: number;
  sum: number;
}

/** Writes that follow the same `touches` list and carry the same scope arguments. */
interface Group {
  touches: ReadonlySet<string> | undefined;
  scope: readonly string[];
  /** By the values of every subset of the scope: a call may carry any of those arguments. */
  totals: Map<string, State>;
}

const NO_WRITES: State = { count: 0, sum: 0 };

function valuesKey(
  names: readonly string[],
  scopes: Subject['scopes'],
  include: (index: number) => boolean,
): string {
  return names.length === 0
    ? ''
    : JSON.stringify(names.map((name, index) => (include(index) ? (scopes.get(name) ?? null) : null)));
}

/** Running totals of writes, so that a call's state costs the same after ten writes as after ten thousand. */
export class Ledger {
  private readonly upstreams = new Map<string, Map<string, Group>>();

  add({ upstream, tool, rules, scopes, id }: Write): void {
    const groups = this.upstreams.get(upstream) ?? new Map<string, Group>();
    const scope = rules.scope.filter((name) => scopes.has(name));
    const groupKey = JSON.stringify([rules.touches ? tool : null, scope]);
    const group = groups.get(groupKey) ?? { touches: rules.touches, scope, totals: new Map() };
    this.upstreams.set(upstream, groups.set(groupKey, group));
    for (let subset = 0; subset < 2 ** scope.length; subset++) {
      const key = valuesKey(scope, scopes, (index) => (subset & (1 << index)) !== 0);
      const { count, sum } = group.totals.get(key) ?? NO_WRITES;
      group.totals.set(key, { count: count + 1, sum: (sum + id) % ID_RANGE });
    }
  }

  stateOf({ upstream, tool, scopes }: Subject): State {
    const groups = this.upstreams.get(upstream);
    if (!groups) return NO_WRITES;
    const state = { ...NO_WRITES };
    for (const { touches, scope, totals } of groups.values()) {
      const total =
        touches?.has(tool) === false ? undefined : totals.get(valuesKey(scope, scopes, () => true));
      state.count += total?.count ?? 0;
      state.sum = (state.sum + (total?.sum ?? 0)) % ID_RANGE;
    }
    return state;
  }
}
