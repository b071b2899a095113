import { type Usage as Counts, calcPrice, extractUsage, findProvider } from '@pydantic/genai-prices';
import { sum } from '../../../base/arithmetic.js';
import { ownField, textAt } from '../../../base/json/paths.js';
import { ExactNumber, type JsonObject, valueAt } from '../../../base/json/value.js';
import type { ModelPrice, ModelPrices } from '../../../project/config/proxy.js';
import type { Usage } from '../../../project/trajectory/entry.js';
import { openAiChat } from './openai-chat.js';
import type { ModelTurn } from './turn.js';

/** What decides a price, besides the model and its tokens. */
export interface PriceTerms {
  /** The user's own prices, which outrank every other. */
  ownPrices?: ModelPrices;
  providerId?: string;
  time?: Date;
  /** The service tier that the reply names. */
  tier?: string;
}

interface Charge {
  counts: Counts;
  model: string | null;
}

const TIER_PLACES = [
  ['service_tier'],
  ['serviceTier', 'type'],
  ['usage', 'speed'],
  ['usageMetadata', 'serviceTier'],
  ['usageMetadata', 'trafficType'],
];
const DEARER_TIERS = ['priority', 'fast'];
const BEDROCK_PATH = /\/model\/.+\/(?:converse|invoke)[\w-]*$/;
const XAI_TICKS_PER_USD = 1e10;

const rounded = (usd: number): number => Number(usd.toPrecision(12));

function chargesOf({ api: { usage }, reply, model }: ModelTurn): Charge[] {
  const reader = findProvider({ providerId: usage.providerId });
  try {
    return (usage.chargesIn?.(reply) ?? [reply]).flatMap((charge) => {
      const counts = reader && extractUsage(reader, charge, usage.flavor).usage;
      return counts?.input_tokens === undefined ? [] : [{ counts, model: textAt(charge, 'model') ?? model }];
    });
  } catch {
    // The reply reports no usage.
    return [];
  }
}

/** A reply often names a dated version, such as `gpt-5-2025-08-07`, or a tag, such as `llama3:latest`. */
function ownPriceOf(model: string, prices: ModelPrices | undefined): ModelPrice | undefined {
  return ownField(prices, model) ?? ownField(prices, model.replace(/[-@]\d{4}-?\d\d-?\d\d$|:latest$/, ''));
}

function costAt({ input, output, cachedInput = input }: ModelPrice, counts: Counts): number {
  const { input_tokens = 0, output_tokens = 0, cache_read_tokens: cached = 0 } = counts;
  return (Math.max(0, input_tokens - cached) * input + cached * cachedInput + output_tokens * output) / 1e6;
}

/** The user's price for the model, else the list price, where it is known. */
export function priceOf(counts: Counts, model: string, terms: PriceTerms = {}): number | undefined {
  const { ownPrices, providerId, time: timestamp, tier } = terms;
  const own = ownPriceOf(model, ownPrices);
  if (own) return rounded(costAt(own, counts));
  const listed = (service_tier = 'default'): number | undefined =>
    calcPrice(counts, model, { providerId, timestamp, priceContext: { service_tier } })?.total_price;
  try {
    const usd = listed(tier);
    // For a tier that it does not list, the library gives the standard price, which would be too low.
    const isTooLow = usd && DEARER_TIERS.includes(tier ?? '') && usd === listed();
    return usd === undefined || isTooLow ? undefined : rounded(usd);
  } catch {
    // The counts contradict each other.
    return undefined;
  }
}

/** What the API says that it charged. With a key of the user's own, OpenRouter's `cost` is only its fee. */
function statedCost({ usage }: JsonObject): number | undefined {
  const at = (...path: string[]): number | undefined => {
    const value = valueAt(usage, ...path);
    const figure = value instanceof ExactNumber ? Number(value.digits) : value;
    return typeof figure === 'number' && figure >= 0 ? figure : undefined;
  };
  const ticks = at('cost_in_usd_ticks');
  const cost = at('cost') ?? at('cost', 'total_cost') ?? (ticks && ticks / XAI_TICKS_PER_USD);
  const onOwnKey = valueAt(usage, 'is_byok') ? at('cost_details', 'upstream_inference_cost') : 0;
  return cost === undefined ? undefined : rounded(cost + (onOwnKey ?? 0));
}

function tierOf(reply: JsonObject): string | undefined {
  const tier = TIER_PLACES.map((place) => textAt(reply, ...place)).find(Boolean);
  return tier?.toLowerCase().replace(/^on_demand_/, '');
}

function whyNoTokens({ api, request, isStreamed, unread, error }: ModelTurn): string {
  if (unread || error) return unread ?? 'the reply ended in an error';
  if (!isStreamed) return 'the reply reports no tokens';
  return api === openAiChat && valueAt(request, 'stream_options', 'include_usage') !== true
    ? 'a Chat stream reports tokens only if the request has stream_options: {include_usage: true}'
    : 'the stream ended before it reported tokens';
}

function whyNoPrice(model: string | null, tier: string | undefined): string {
  if (!model) return 'neither the request nor the reply names the model';
  const atTier = DEARER_TIERS.includes(tier ?? '') ? ` at the tier "${tier}"` : '';
  const line = `modelPrices: { ${JSON.stringify(model)}: { input: 1, output: 4 } }`;
  return `no price is known for ${model}${atTier}; give it in toolreel.yaml, in USD per million tokens, as in ${line}`;
}

/** Tokens and price of a turn. What is unknown is null, and `whyUnknown` says why. */
export function usageOf(turn: ModelTurn, terms: Pick<PriceTerms, 'time' | 'ownPrices'> = {}): Usage {
  const { url, model, request, reply } = turn;
  // Behind a gateway only the path or the model's name tells whose it is.
  const provider =
    findProvider({ providerApiUrl: url }) ??
    findProvider(BEDROCK_PATH.test(url) ? { providerId: 'aws' } : { modelId: model ?? undefined });
  const [charges, tier] = [chargesOf(turn), tierOf(reply)];
  // The user may know the model only by the name in the request, such as a deployment's.
  const ownName = [model, textAt(request, 'model')].find((name) => name && ownPriceOf(name, terms.ownPrices));
  const prices = charges.map((charge) => {
    const name = (charge.model === model && ownName) || charge.model;
    return name ? priceOf(charge.counts, name, { ...terms, providerId: provider?.id, tier }) : undefined;
  });
  const total = (figures: (number | undefined)[]): number | null =>
    figures.length > 0 && figures.every((one) => one !== undefined) ? rounded(sum(figures)) : null;
  const usd = (ownName ? undefined : statedCost(reply)) ?? total(prices);
  const unpriced = usd === null ? charges[prices.indexOf(undefined)] : undefined;
  const whyUnknown = charges.length === 0 ? whyNoTokens(turn) : unpriced && whyNoPrice(unpriced.model, tier);
  return {
    provider: provider?.id ?? null,
    model,
    inputTokens: total(charges.map(({ counts }) => counts.input_tokens)),
    outputTokens: total(charges.map(({ counts }) => counts.output_tokens ?? 0)),
    usd,
    ...(whyUnknown && { whyUnknown }),
  };
}
