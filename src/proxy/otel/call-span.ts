import { type Attributes, SpanKind } from '@opentelemetry/api';
import { textAt } from '../../base/json/paths.js';
import { asText, type Json, valueAt } from '../../base/json/value.js';
import { answered, succeeded, type TrajectoryEntry } from '../../project/trajectory/entry.js';
import type { Protocol } from '../../traffic/calls/call.js';
import { splitTarget } from '../../traffic/calls/wire.js';

/** Collectors refuse a batch of a few megabytes, and every span in it is then lost. */
const MAX_CONTENT_CHARACTERS = 4000;
const PROVIDER_NAMES = new Map([
  ['google', 'gcp.gemini'],
  ['aws', 'aws.bedrock'],
  ['azure', 'azure.ai.openai'],
  ['mistral', 'mistral_ai'],
  ['x-ai', 'x_ai'],
]);

/** A call in the terms of the GenAI and MCP conventions. */
export interface CallSpan {
  name: string;
  kind: SpanKind;
  attributes: Attributes;
}

function content(value: Json): string {
  const text = asText(value);
  return text.length > MAX_CONTENT_CHARACTERS ? `${text.slice(0, MAX_CONTENT_CHARACTERS - 1)}…` : text;
}

function errorType(entry: TrajectoryEntry): string | undefined {
  if (succeeded(entry) || entry.outcome === 'dropped') return undefined;
  if (!answered(entry)) return entry.outcome;
  if (Number(entry.status) >= 400) return String(entry.status);
  const rpcCode = valueAt(entry.result, 'error', 'code');
  return typeof rpcCode === 'number' ? String(rpcCode) : 'tool_error';
}

function modelSpan({ request, usage, upstream }: TrajectoryEntry): CallSpan {
  const [path] = splitTarget(request?.url ?? '');
  const chatOperation = /generateContent$/i.test(path) ? 'generate_content' : 'chat';
  const operation = /embed/i.test(path) ? 'embeddings' : chatOperation;
  const model = textAt(request?.body, 'model') ?? /\/models?\/([^/:]+)/.exec(path)?.[1];
  const provider = usage?.provider ?? upstream;
  return {
    name: model ? `${operation} ${model}` : operation,
    kind: SpanKind.CLIENT,
    attributes: {
      'gen_ai.operation.name': operation,
      'gen_ai.provider.name': PROVIDER_NAMES.get(provider) ?? provider,
      'gen_ai.request.model': model,
      'gen_ai.response.model': usage?.model ?? undefined,
      'gen_ai.usage.input_tokens': usage?.inputTokens ?? undefined,
      'gen_ai.usage.output_tokens': usage?.outputTokens ?? undefined,
      'toolreel.usd': usage?.usd ?? undefined,
    },
  };
}

function toolSpan(entry: TrajectoryEntry, withContent: boolean): CallSpan {
  return {
    name: `execute_tool ${entry.tool}`,
    kind: SpanKind.INTERNAL,
    attributes: {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': entry.tool,
      'gen_ai.tool.call.arguments': withContent ? content(entry.args) : undefined,
      'gen_ai.tool.call.result': withContent ? content(entry.result) : undefined,
    },
  };
}

function spanByKind(entry: TrajectoryEntry, withContent: boolean): CallSpan {
  switch (entry.kind) {
    case 'model':
      return modelSpan(entry);
    case 'tool':
      return toolSpan(entry, withContent);
    case 'protocol':
      return { name: entry.tool, kind: SpanKind.CLIENT, attributes: {} };
  }
}

export function callSpan(entry: TrajectoryEntry, protocol: Protocol, withContent: boolean): CallSpan {
  const span = spanByKind(entry, withContent);
  return {
    ...span,
    attributes: {
      ...span.attributes,
      'gen_ai.conversation.id': entry.session,
      ...protocol.spanAttributes?.(entry.request?.body),
      'http.response.status_code':
        entry.via || protocol.spanAttributes ? undefined : (entry.status ?? undefined),
      'error.type': errorType(entry),
      'toolreel.upstream': entry.upstream,
      'toolreel.outcome': entry.outcome,
      'toolreel.effect': entry.effect,
      'toolreel.decision': entry.decision,
      'toolreel.miss.reason': entry.miss?.reason,
    },
  };
}
