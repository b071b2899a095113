import { calcPrice, extractUsage, findProvider } from '@pydantic/genai-prices';
import type { JudgeApi } from '../../config/judge.js';
import { type Json, valueAt } from '../../json/value.js';
import type { JudgeCost } from '../../runs/judge-result.js';

export type Receipt = Omit<JudgeCost, 'latencyMs'> & { model: string | null };

type Counts = Parameters<typeof calcPrice>[0];

/** The price library knows how each chat API counts cached tokens. It throws when there are no counts. */
function countsIn(api: JudgeApi, reply: Json): Counts {
  const provider = (api === 'openai' || api === 'anthropic') && findProvider({ providerId: api });
  if (!provider) {
    const counts = ['input_tokens', 'output_tokens'].map((name) => [name, valueAt(reply, 'usage', name)]);
    return Object.fromEntries(counts.filter(([, count]) => Number.isInteger(count) && Number(count) >= 0));
  }
  try {
    return extractUsage(provider, reply, api === 'openai' ? 'chat' : undefined).usage;
  } catch {
    return {};
  }
}

/** Which model answered and what it charged, whether or not its grades are valid. */
export function receiptOf(api: JudgeApi, reply: Json): Receipt {
  const named = valueAt(reply, 'model');
  const model = typeof named === 'string' && named ? named : null;
  const counts = countsIn(api, reply);
  const price = model && counts.input_tokens !== undefined ? calcPrice(counts, model) : null;
  return {
    model,
    inputTokens: counts.input_tokens ?? null,
    outputTokens: counts.output_tokens ?? null,
    usd: price?.total_price ?? null,
  };
}

/** A total with an unknown part is unknown. */
export function totalOf(figures: (number | null)[]): number | null {
  return figures.reduce<number | null>(
    (total, one) => (total === null || one === null ? null : total + one),
    0,
  );
}
