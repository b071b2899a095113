import { canonicalJson } from '../../base/json/canonical.js';
import type { CallName } from '../../project/rules/call-names.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import type { Call } from '../../traffic/calls/call.js';
import { toolKeyOf } from './guess/habits.js';
import { plannedCallOf } from './planned-calls.js';

/*
 * A rule may forbid a tool under the name that a model knows it by, and `explore` has no model. A take shows
 *
 *   the model asks for  look_up { ref: 7 }      the agent sends  GET /orders/7
 *
 * so `GET /orders/8` also answers to the rules for `look_up { ref: 8 }`.
 */

interface Naming {
  name: CallName;
  /** By the model's argument: the request's argument that had the same value. */
  sources: Map<string, string>;
}

/** The names that models have asked for requests under. */
export class ModelNames {
  /** By tool, then by the name's text. */
  private readonly namings = new Map<string, Map<string, Naming>>();

  learn(call: Call, { aliases = [] }: Pick<TrajectoryEntry, 'aliases'>): void {
    const planned = plannedCallOf(call);
    const known = this.namings.get(toolKeyOf(planned)) ?? new Map<string, Naming>();
    const textOf = (value: CallName['args'][string]): string => canonicalJson(value).replaceAll('"', '');
    const holders = new Map(Object.entries(planned.args).map(([arg, value]) => [textOf(value), arg]));
    for (const name of aliases.filter(({ isPeer }) => isPeer)) {
      const sources = new Map<string, string>();
      for (const [arg, value] of Object.entries(name.args)) {
        const holder = holders.get(textOf(value));
        if (holder) sources.set(arg, holder);
      }
      known.set(`${name.tool} ${canonicalJson(name.args)}`, { name, sources });
    }
    if (known.size > 0) this.namings.set(toolKeyOf(planned), known);
  }

  of(call: Call): CallName[] {
    const planned = plannedCallOf(call);
    return [...(this.namings.get(toolKeyOf(planned))?.values() ?? [])].map(({ name, sources }) => {
      const own = [...sources].map(([arg, holder]) => [arg, planned.args[holder] ?? null]);
      return { ...name, args: { ...name.args, ...Object.fromEntries(own) } };
    });
  }
}
