import { canonicalJson } from '../../../base/json/canonical.js';
import type { Json } from '../../../base/json/value.js';
import { entryOf } from '../../../base/map-entry.js';
import { dayIn } from '../../../traffic/values/times.js';
import { idNameOf, plainName } from '../../../traffic/values/vocabulary.js';
import {
  type Clue,
  cluesInCall,
  cluesInInput,
  isSingleValue,
  type PlannedCall,
  type WitnessedCall,
} from './clues.js';
import { type ArgumentSlot, chanceByName, slotOf, type ToolSketch } from './slots.js';
import { isShapeOfWords, valueShapeOf } from './text-values.js';

/*
 * What the project's takes show about where an agent gets its arguments. Say that in takes which call `get_order`,
 *
 *   get_customer.orders     offered 10 values, and 8 of them were then sent as `order_id`
 *   get_customer.zip        offered  4 values, and none was
 *
 * Then a new value under `orders` is sent with a chance near 0.8. With few takes, the names of the fields decide.
 */

/** One take, with what its case gave the agent. */
export interface TakeLesson {
  case: string;
  input: Json;
  calls: readonly WitnessedCall[];
}

/** What the names say counts as much as this many values in takes. */
const WEIGHT_OF_NAMES = 3;

export const toolKeyOf = ({ upstream, tool }: Pick<PlannedCall, 'upstream' | 'tool'>): string =>
  `${upstream} ${tool}`;

function usualYearOf(lessons: readonly TakeLesson[], otherwise: number): number {
  const days = lessons.flatMap(({ calls }) =>
    calls.flatMap((call) =>
      cluesInCall(call).flatMap(({ clues }) => clues.filter(({ text }) => dayIn(text))),
    ),
  );
  const counts = new Map<number, number>();
  for (const year of days.map(({ text }) => Number(text.slice(0, 4))))
    counts.set(year, (counts.get(year) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0] ?? otherwise;
}

export class AgentHabits {
  /** The year of a day that names none. */
  readonly year: number;
  private readonly cases: Set<string>;
  /** By tool, then by a set of arguments: the cases that sent it. */
  private readonly forms = new Map<string, Map<string, Set<string>>>();
  /** By tool and argument, then by value. */
  private readonly sent = new Map<string, Map<string, { value: Json; cases: Set<string>; times: number }>>();
  /** By an argument's kind, then by a source of clues. */
  private readonly feeds = new Map<string, Map<string, { offered: number; used: number }>>();
  /** By case and an argument's kind: its values, and the tools that they went to. */
  private readonly uses = new Map<string, { values: Set<Json>; tools: Set<string> }>();
  /** By an argument's kind, or a field's name. */
  private readonly shapes = new Map<string, Set<string>>();

  constructor(
    lessons: readonly TakeLesson[],
    private readonly sketches: ReadonlyMap<string, ToolSketch>,
    thisYear: number,
  ) {
    this.year = usualYearOf(lessons, thisYear);
    this.cases = new Set(lessons.map((lesson) => lesson.case));
    for (const lesson of lessons) this.learn(lesson);
  }

  private noteCall(call: WitnessedCall, caseId: string): void {
    const tool = toolKeyOf(call);
    const forms = entryOf(this.forms, tool, () => new Map());
    entryOf(forms, JSON.stringify(Object.keys(call.args).sort()), () => new Set()).add(caseId);
    for (const [arg, value] of Object.entries(call.args)) {
      const values = entryOf(this.sent, `${tool} ${arg}`, () => new Map());
      const sent = entryOf(values, canonicalJson(value), () => ({ value, cases: new Set(), times: 0 }));
      sent.cases.add(caseId);
      sent.times++;
    }
  }

  private learn({ case: caseId, input, calls }: TakeLesson): void {
    /** By source: the values that it has offered so far. */
    const offered = new Map<string, Set<string>>();
    /** By kind, then by source. */
    const counts = new Map<string, Map<string, { offered: number; used: Set<string> }>>();
    const offer = ({ source, text, field, shape }: Clue): void => {
      entryOf(offered, source, () => new Set()).add(text);
      if (field.includes('_') || /[a-z][A-Z]/.test(field))
        entryOf(this.shapes, plainName(field), () => new Set()).add(shape);
    };
    for (const { clues } of cluesInInput(input, this.year)) clues.forEach(offer);
    for (const call of calls) {
      this.noteCall(call, caseId);
      const sketch = this.sketches.get(toolKeyOf(call)) ?? { tool: call.tool, schemas: {} };
      for (const [arg, value] of Object.entries(call.args)) {
        const { kind } = slotOf(sketch, arg);
        const use = entryOf(this.uses, `${caseId} ${kind}`, () => ({ values: new Set(), tools: new Set() }));
        use.values.add(value);
        use.tools.add(call.tool);
        const texts = [value].flat().filter(isSingleValue).map(String);
        for (const text of texts) entryOf(this.shapes, kind, () => new Set()).add(valueShapeOf(text));
        for (const [source, values] of texts.length > 0 ? offered : []) {
          const count = entryOf(
            entryOf(counts, kind, () => new Map()),
            source,
            () => ({ offered: 0, used: new Set() }),
          );
          count.offered = values.size;
          for (const text of texts) if (values.has(text)) count.used.add(text);
        }
      }
      for (const { clues } of cluesInCall(call)) clues.forEach(offer);
    }
    for (const [kind, bySource] of counts) {
      for (const [source, count] of bySource) {
        const total = entryOf(
          entryOf(this.feeds, kind, () => new Map()),
          source,
          () => ({ offered: 0, used: 0 }),
        );
        total.offered += count.offered;
        total.used += count.used.size;
      }
    }
  }

  /** The chance that an agent which calls the tool puts this clue into the argument. */
  chanceOf(slot: ArgumentSlot, clue: Clue): number {
    const shapes = this.shapes.get(slot.kind) ?? new Set<string>();
    const byName = chanceByName(slot, clue, shapes);
    const { offered = 0, used = 0 } = this.feeds.get(slot.kind)?.get(clue.source) ?? {};
    // A count of 1 equals an id of 1 by chance.
    const isDoubtful = byName === 0 && (clue.text.length < 3 || (isShapeOfWords(clue.shape) && !clue.field));
    const chance = (used * (isDoubtful ? 0.2 : 1) + byName * WEIGHT_OF_NAMES) / (offered + WEIGHT_OF_NAMES);
    // One take of each case shows little of what an agent may do.
    const likely = Math.max(chance, byName / 4);
    return shapes.size > 0 && !shapes.has(clue.shape) ? likely / 3 : likely;
  }

  /** The share of cases that call the tool. */
  shareOf(sketch: ToolSketch): number {
    const callers = [...(this.forms.get(toolKeyOf(sketch))?.values() ?? [])].flatMap((cases) => [...cases]);
    return new Set(callers).size / Math.max(1, this.cases.size);
  }

  /** The sets of arguments that the tool is called with, each with its chance. */
  formsOf(sketch: ToolSketch): [args: string[], chance: number][] {
    const seen = [...(this.forms.get(toolKeyOf(sketch)) ?? [])];
    const most = Math.max(...seen.map(([, cases]) => cases.size));
    const least: [string, number] = [JSON.stringify([...sketch.required].sort()), seen.length > 0 ? 0.3 : 1];
    const chances = new Map([
      least,
      ...seen.map(([form, cases]): [string, number] => [form, cases.size / most]),
    ]);
    return [...chances].map(([form, chance]) => [JSON.parse(form), chance]);
  }

  /** The one name that a case gives to several tools, such as that of the repository which it works in. */
  constantOf({ arg, kind, isInPath }: ArgumentSlot, caseId: string): Json | undefined {
    const use = this.uses.get(`${caseId} ${kind}`);
    const [value] = use?.values ?? [];
    const isSetting = !idNameOf(arg) && isSingleValue(value) && dayIn(String(value)) === undefined;
    return isSetting && use?.values.size === 1 && (use.tools.size > 2 || (use.tools.size > 1 && isInPath))
      ? value
      : undefined;
  }

  /** Values that agents send whatever they have seen, such as a page size, each with its chance in this case. */
  valuesOf(sketch: ToolSketch, arg: string, caseId: string): [value: Json, chance: number][] {
    const values = [...(this.sent.get(`${toolKeyOf(sketch)} ${arg}`)?.values() ?? [])];
    const senders = new Set(values.flatMap(({ cases }) => [...cases])).size;
    return values.map(({ value, cases, times }) => {
      const isOwn = cases.has(caseId);
      // What few other cases sent is their business, such as their customer's id.
      const isCommon = cases.size > senders / 3 && (cases.size > 1 || (senders === 1 && !idNameOf(arg)));
      if (!isOwn && !isCommon) return [value, 0];
      if (values.length === 1 && times > 1) return [value, 1];
      // A single value of the case's own is a clue too, and counts for more beside the values that it was sent with.
      const own = isSingleValue(value) ? 0.05 : 0.5;
      return [value, Math.max(isOwn ? own : 0, isCommon ? (cases.size - 0.8) / senders : 0)];
    });
  }
}
