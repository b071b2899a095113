import { calcPrice } from '@pydantic/genai-prices';
import { textAt } from '../../../base/json/paths.js';
import { type Json, valueAt } from '../../../base/json/value.js';
import type { JudgeSettings } from '../../../project/config/judge-settings.js';
import { modelTurnOf } from '../../../traffic/calls/model/turn.js';
import { usageOf } from '../../../traffic/calls/model/usage.js';
import type { JudgeCost } from '../../runs/judge-result.js';

export type Receipt = Omit<JudgeCost, 'latencyMs'> & { model: string | null };

function jevReceipt(model: string | null, reply: Json): Receipt {
  const count = (name: string): number | null => {
    const value = valueAt(reply, 'usage', name);
    return typeof value === 'number' && Number.isSafeInteger(value) && value >= 0 ? value : null;
  };
  const inputTokens = count('input_tokens');
  const price = model && inputTokens !== null ? calcPrice({ input_tokens: inputTokens }, model) : null;
  return { model, inputTokens, outputTokens: count('output_tokens'), usd: price?.total_price ?? null };
}

/** Which model answered and what it charged, whether or not its grades are valid. */
export function receiptOf(
  { backend, endpoint, model: asked, modelPrices }: JudgeSettings,
  reply: Json,
): Receipt {
  const model = textAt(reply, 'model') || null;
  const chatTurn = backend === 'llm' && modelTurnOf(endpoint, { model: asked }, reply);
  if (!chatTurn) return jevReceipt(model, reply);
  const { inputTokens, outputTokens, usd } = usageOf(chatTurn, { ownPrices: modelPrices });
  return { model, inputTokens, outputTokens, usd };
}

/** A total with an unknown part is unknown. */
export function totalOf(figures: (number | null)[]): number | null {
  return figures.reduce<number | null>(
    (total, one) => (total === null || one === null ? null : total + one),
    0,
  );
}
