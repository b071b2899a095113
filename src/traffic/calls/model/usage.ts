import { type Usage as Counts, calcPrice, extractUsage, findProvider } from '@pydantic/genai-prices';
import type { Usage } from '../../../project/trajectory/entry.js';
import type { ModelTurn } from './turn.js';

function countsOf({ api, reply }: ModelTurn): Counts | undefined {
  const reader = findProvider({ providerId: api.usage.providerId });
  try {
    const counts = reader && extractUsage(reader, reply, api.usage.flavor).usage;
    return counts?.input_tokens === undefined ? undefined : counts;
  } catch {
    // The reply reports no usage.
    return undefined;
  }
}

/** The list price, where it is known. */
export function priceOf(
  counts: Counts,
  model: string,
  providerId?: string,
  timestamp?: Date,
): number | undefined {
  try {
    const usd = calcPrice(counts, model, { providerId, timestamp })?.total_price;
    return usd === undefined ? undefined : Number(usd.toPrecision(12));
  } catch {
    // The counts contradict each other.
    return undefined;
  }
}

/** Tokens and list price of a turn made at the given time. What is unknown is null. */
export function usageOf(turn: ModelTurn, time?: Date): Usage {
  const { url, model } = turn;
  // Behind a gateway only the model's name tells whose it is.
  const provider = findProvider({ providerApiUrl: url }) ?? findProvider({ modelId: model ?? undefined });
  const counts = countsOf(turn);
  const usd = counts && model && provider ? priceOf(counts, model, provider.id, time) : undefined;
  return {
    provider: provider?.id ?? null,
    model,
    inputTokens: counts?.input_tokens ?? null,
    outputTokens: counts ? (counts.output_tokens ?? 0) : null,
    usd: usd ?? null,
  };
}
