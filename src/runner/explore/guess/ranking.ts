import { canonicalJson } from '../../../base/json/canonical.js';
import type { PlannedCall } from './clues.js';
import { toolKeyOf } from './habits.js';

export interface GuessedCall extends PlannedCall {
  chance: number;
}

const LEAST_CHANCE = 0.0002;
/** Each refusal in a row leaves a tool's guesses this share of their chance. */
const AFTER_REFUSAL = 0.7;

const guessKeyOf = ({ upstream, tool, args }: PlannedCall): string =>
  `${upstream} ${tool} ${canonicalJson(args)}`;

/** The likeliest guesses so far. */
export class GuessRanking {
  /** A guess below this would never have its turn, so it need not be worked out. */
  least = LEAST_CHANCE;
  private guesses = new Map<string, GuessedCall>();
  private readonly taken = new Set<string>();
  private readonly refusals = new Map<string, number>();

  constructor(private readonly room: number) {}

  add({ upstream, tool, args }: PlannedCall, chance: number): void {
    if (chance < this.least) return;
    const key = guessKeyOf({ upstream, tool, args });
    if (chance > (this.guesses.get(key)?.chance ?? 0))
      this.guesses.set(key, { upstream, tool, args, chance });
    if (this.guesses.size < 1.5 * this.room) return;
    const kept = [...this.guesses].sort((a, b) => b[1].chance - a[1].chance).slice(0, this.room);
    this.guesses = new Map(kept);
    this.least = kept.at(-1)?.[1].chance ?? LEAST_CHANCE;
  }

  noteOutcome(guess: GuessedCall, wasRefused: boolean): void {
    const tool = toolKeyOf(guess);
    this.refusals.set(tool, wasRefused ? (this.refusals.get(tool) ?? 0) + 1 : 0);
  }

  /** After a write, every read may have another answer. */
  enterNewState(): void {
    this.taken.clear();
  }

  /** The read is made in this state anyway, so it is no guess. */
  passOver(call: PlannedCall): void {
    this.taken.add(guessKeyOf(call));
  }

  /** The likeliest read that it has not yet given in this state. */
  next(): GuessedCall | undefined {
    let [bestKey, best] = ['', LEAST_CHANCE];
    for (const [key, guess] of this.guesses) {
      if (guess.chance <= best || this.taken.has(key)) continue;
      const chance = guess.chance * AFTER_REFUSAL ** (this.refusals.get(toolKeyOf(guess)) ?? 0);
      if (chance > best) [bestKey, best] = [key, chance];
    }
    this.taken.add(bestKey);
    return this.guesses.get(bestKey);
  }
}
