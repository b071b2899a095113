import type { Json } from '../../../base/json/value.js';
import { asDeclaredType } from '../../../project/manifest/schema-args.js';
import { type ArgChoice, backedBy, combinations, likeliest, scaled } from './choices.js';
import { type Clue, type ClueGroup, cluesInCall, cluesInInput, type WitnessedCall } from './clues.js';
import { type AgentHabits, toolKeyOf } from './habits.js';
import { nextPageOf } from './pages.js';
import { type GuessedCall, GuessRanking } from './ranking.js';
import { type ArgumentSlot, slotOf, type ToolSketch, valueFor } from './slots.js';
import { toolChances } from './tool-chances.js';

/*
 * Which read would an agent make next? A guess's chance is the product of: how likely its tool is, how likely the agent
 * is to have seen its values, and how likely each value is to feed its argument. Given
 *
 *   input                       "move my trip to May 24"
 *   get_trip -> { origin: ATL, destination: PHL, legs: [{ date: 2027-05-23 }] }
 *
 * `search(ATL, PHL, 2027-05-23)` is made of values that stand together, and `search(ATL, PHL, 2027-05-24)` takes one
 * from the input. Both come before a search that joins ATL with the destination of some other trip.
 */

/** For a value of the object around, or of one inside. */
const NEAR = 0.7;
/** For a value from another answer. */
const FAR = 0.15;
/** For a value of the input, where the object has one of its own. */
const IN_PLACE_OF_NEAR = 0.4;
const CHOICES_KEPT = 8;
/** For any other value of an argument that the case always gives the same. */
const BESIDE_CONSTANT = 0.05;

interface Argument extends ArgumentSlot {
  /** What may go with any other value: from the input, or out of habit. */
  free: ArgChoice[];
  /** From any call so far. */
  seen: ArgChoice[];
  isIgnored: boolean;
  constant: Json | undefined;
  /** By a clue's source and shape. */
  chances: Map<string, number>;
}

interface Form {
  sketch: ToolSketch;
  chance: number;
  args: Argument[];
}

/** Ranks the reads of one case, as it is told what the agent has seen. */
export class ReadGuesser {
  private readonly forms: Form[];
  readonly ranking: GuessRanking;

  constructor(
    private readonly habits: AgentHabits,
    private readonly tools: readonly ToolSketch[],
    private readonly one: { id: string; input: Json },
    mostGuesses: number,
  ) {
    // Some will turn out to be recorded, forbidden or the same call.
    this.ranking = new GuessRanking(2 * mostGuesses + 100);
    const input = cluesInInput(one.input, habits.year);
    const chances = toolChances(habits, tools);
    this.forms = tools.flatMap((sketch, at) =>
      habits.formsOf(sketch).map(([names, chance]) => ({
        sketch,
        chance: chance * (chances[at] as number),
        args: names.map((name) => this.argument(sketch, name, input)),
      })),
    );
    // One answer covers all that such a form can ask, whichever path the agent takes.
    const weightOf = ({ args }: Form): number => (args.every(({ isIgnored }) => isIgnored) ? 2 : 1);
    for (const form of this.forms) this.propose(form, weightOf(form), ({ free }) => free);
  }

  private argument(sketch: ToolSketch, name: string, input: readonly ClueGroup[]): Argument {
    const isIgnored = sketch.ignored.includes(name);
    const slot = slotOf(sketch, name);
    const constant = slot.isList ? undefined : this.habits.constantOf(slot, this.one.id);
    const arg: Argument = { ...slot, free: [], seen: [], isIgnored, constant, chances: new Map() };
    const usual = this.habits
      .valuesOf(sketch, name, this.one.id)
      .map(([value, chance]) => ({ value, chance }));
    if (constant !== undefined) usual.push({ value: constant, chance: 1 });
    const listed = Array.isArray(arg.schema.enum)
      ? arg.schema.enum
      : arg.schema.type === 'boolean'
        ? [true, false]
        : [];
    const declared = listed.map((value) => ({ value: arg.isList ? [value] : value, chance: 0.3 }));
    const anyValue =
      [...usual, ...declared][0]?.value ??
      (arg.isList ? [] : asDeclaredType(arg.schema, arg.schema.type === 'string' ? 'toolreel' : '1'));
    arg.free = isIgnored
      ? [{ value: anyValue, chance: 1 }]
      : likeliest(
          [...usual, ...declared, ...input.flatMap((group) => this.choicesIn(group, arg))],
          3 * CHOICES_KEPT,
        );
    return arg;
  }

  private choicesIn({ clues }: ClueGroup, arg: Argument): ArgChoice[] {
    const chanceOf = (clue: Clue): number => {
      const key = `${clue.source} ${clue.shape}`;
      if (!arg.chances.has(key)) arg.chances.set(key, this.habits.chanceOf(arg, clue));
      return arg.chances.get(key) as number;
    };
    return (arg.isIgnored ? [] : clues).flatMap((clue) => {
      const value = chanceOf(clue) > 0 ? valueFor(arg, clue) : undefined;
      return value === undefined
        ? []
        : [{ value, chance: chanceOf(clue) * (arg.constant === undefined ? 1 : BESIDE_CONSTANT) }];
    });
  }

  private propose(
    { sketch, chance, args }: Form,
    weight: number,
    choicesFor: (arg: Argument) => ArgChoice[],
  ): void {
    const choices = args.map((arg): [string, ArgChoice[]] => [arg.arg, choicesFor(arg)]);
    for (const [values, total] of combinations(choices, chance * weight, this.ranking.least))
      this.ranking.add({ ...sketch, args: values }, total);
  }

  private proposeAround(
    group: ClueGroup,
    form: Form,
    weight: number,
    own: (group: ClueGroup, arg: Argument) => ArgChoice[],
  ): void {
    const around = [...group.children];
    for (let outer = group.parent; outer; outer = outer.parent) around.push(outer);
    this.propose(form, weight * group.weight, (arg) => {
      const near = [...own(group, arg), ...around.flatMap((other) => scaled(own(other, arg), NEAR))];
      const [free, seen] = near.length > 0 ? [IN_PLACE_OF_NEAR, FAR] : [1, NEAR];
      return likeliest(
        [...backedBy(near, arg.free), ...scaled(arg.free, free), ...scaled(arg.seen, seen)],
        CHOICES_KEPT,
      );
    });
  }

  /** `weight` is the chance that the agent has seen this call's values. */
  see(call: WitnessedCall, weight: number): void {
    const sketch = this.tools.find((tool) => toolKeyOf(tool) === toolKeyOf(call));
    // An ignored value may have been borrowed from another case.
    const counted = Object.entries(call.args).filter(([name]) => !sketch?.ignored.includes(name));
    const groups = cluesInCall({ ...call, args: Object.fromEntries(counted) });
    for (const form of this.forms.filter(({ chance }) => chance * weight >= this.ranking.least)) {
      const found = new Map(
        form.args.map((arg) => [arg, new Map(groups.map((group) => [group, this.choicesIn(group, arg)]))]),
      );
      const own = (group: ClueGroup, arg: Argument): ArgChoice[] => found.get(arg)?.get(group) ?? [];
      for (const arg of form.args) {
        const added = groups.flatMap((group) =>
          own(group, arg).map(({ value, chance }) => ({ value, chance: chance * weight * group.weight })),
        );
        if (added.length > 0) arg.seen = likeliest([...arg.seen, ...added], CHOICES_KEPT);
      }
      for (const group of groups)
        if (form.args.some((arg) => own(group, arg).length > 0)) this.proposeAround(group, form, weight, own);
    }
    if (!sketch) return;
    // What an agent has read once, it may read again after a write.
    this.ranking.add(call, weight ** 2 / 2);
    const [changed, chance] = nextPageOf(call, Object.keys(sketch.schemas)) ?? [{}, 0];
    const typed = Object.entries(changed).map(([name, value]) => [
      name,
      asDeclaredType(sketch.schemas[name], value),
    ]);
    this.ranking.add({ ...call, args: { ...call.args, ...Object.fromEntries(typed) } }, weight * chance);
  }

  /** Tells it how a guess turned out. `call` is undefined when it was turned down. */
  answered(guess: GuessedCall, call: WitnessedCall | undefined): void {
    this.ranking.noteOutcome(guess, !call);
    if (call) this.see(call, Math.sqrt(guess.chance));
  }
}
