import { sum } from '../base/arithmetic.js';
import { isObject, type Json, valueAt } from '../base/json/value.js';
import type { TrialRecord } from '../evaluation/runs/trial.js';
import type { ModelPrices } from '../project/config/proxy.js';

export type Reported = NonNullable<TrialRecord['reported']>;

const FIGURE_NAMES = {
  inputTokens: ['input_tokens', 'inputTokens', 'prompt_tokens'],
  outputTokens: ['output_tokens', 'outputTokens', 'completion_tokens'],
  cacheReadTokens: ['cached_input_tokens', 'cache_read_input_tokens'],
  cacheWriteTokens: ['cache_write_input_tokens', 'cache_creation_input_tokens'],
  steps: ['steps'],
  usd: ['usd'],
} as const;
const FIGURES = Object.keys(FIGURE_NAMES) as (keyof typeof FIGURE_NAMES)[];

/** Reads a usage object, under the names that model APIs give its fields. */
export function reportedIn(usage: Json | undefined): Reported {
  const valuesOf = (names: readonly string[]): (Json | undefined)[] =>
    names.map((name) => valueAt(usage, name));
  const reported: Reported = { model: valuesOf(['model_id', 'model']).find((id) => typeof id === 'string') };
  for (const figure of FIGURES) {
    const numbers = valuesOf(FIGURE_NAMES[figure]).filter((value) => typeof value === 'number');
    reported[figure] = numbers.find((value) => value >= 0);
  }
  // Anthropic counts the tokens of its cache apart from the input.
  const apart = valuesOf(['cache_read_input_tokens', 'cache_creation_input_tokens']);
  if (reported.inputTokens !== undefined)
    reported.inputTokens += sum(apart.map((value) => (typeof value === 'number' && value > 0 ? value : 0)));
  return reported;
}

/** Outside `usage`, only names that cannot be part of the task's own answer are read. */
export function reportedInAnswer(answer: Json): Reported {
  if (!isObject(answer)) return {};
  const { input_tokens = null, output_tokens = null, model_id = null, usage } = answer;
  return reportedIn({ input_tokens, output_tokens, model_id, ...(isObject(usage) && usage) });
}

/** A figure that some turn left out is not measured. */
export function totalReported(turns: readonly Reported[]): Reported | undefined {
  const total: Reported = { model: turns.findLast(({ model }) => model)?.model };
  for (const figure of FIGURES) {
    const values = turns.flatMap((turn) => turn[figure] ?? []);
    if (values.length > 0 && values.length === turns.length) total[figure] = sum(values);
  }
  return Object.values(total).some((value) => value !== undefined) ? total : undefined;
}

/** Gives tokens that came with no cost their price. `model` is the subject's, for a report that names none. */
export async function priced(
  reported: Reported | undefined,
  model: string | undefined,
  ownPrices?: ModelPrices,
): Promise<Reported | undefined> {
  const name = reported?.model ?? model;
  if (!reported || !name || reported.usd !== undefined) return reported;
  if (reported.inputTokens === undefined || reported.outputTokens === undefined) return reported;
  const { priceOf } = await import('../traffic/calls/model/usage.js');
  const counts = {
    input_tokens: reported.inputTokens,
    output_tokens: reported.outputTokens,
    cache_read_tokens: reported.cacheReadTokens ?? 0,
    cache_write_tokens: reported.cacheWriteTokens ?? 0,
  };
  return { ...reported, usd: priceOf(counts, name, { ownPrices }) };
}
