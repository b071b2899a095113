import { canonicalJson } from '../../base/json/canonical.js';
import { isObject, type Json, type JsonObject, valueAt } from '../../base/json/value.js';
import type { Header } from '../calls/wire.js';
import { META, metaOf, SESSION_HEADER } from './eras.js';
import { paramsOf } from './messages.js';
import { answerIn } from './understand.js';

/*
 * A call during which the server asks the client something is looked up once for each answer, as the same request
 * with the questions and answers so far. So the state rule holds for it as for any call, in either era.
 */
const ROUNDS = 'toolreel/rounds';
const FORM = 'toolreel/form';

function withOwn(request: JsonObject, name: string, value: Json): JsonObject {
  return { ...request, params: { ...paramsOf(request), [name]: value } };
}

function withRound(request: JsonObject, asked: Json, answer: Json): JsonObject {
  const earlier = paramsOf(request)[ROUNDS];
  return withOwn(request, ROUNDS, [
    ...(Array.isArray(earlier) ? earlier : []),
    { asked, clientAnswer: answer },
  ]);
}

/** The request, once the client has answered a question on its stream. */
export function afterAnswer(request: JsonObject, question: JsonObject, answer: JsonObject): JsonObject {
  const { _meta, ...params } = paramsOf(question);
  return withRound(request, { method: question.method ?? null, params }, answerIn(answer));
}

/** The modern era's chains of requests. A `requestState` is new in every take, so it stands for the rounds behind it. */
export class Chains {
  private readonly waiting = new Map<string, { rounds: Json; asked: Json }>();

  private static link(request: JsonObject, state: Json | undefined): string {
    const { name, uri, arguments: args } = paramsOf(request);
    return canonicalJson([request.method, name ?? uri, args ?? {}, state ?? null]);
  }

  /** Notes an interim result. `request` is as `continued` gave it. */
  note(request: JsonObject, reply: JsonObject): void {
    this.waiting.set(Chains.link(request, valueAt(reply, 'result', 'requestState')), {
      rounds: paramsOf(request)[ROUNDS] ?? [],
      asked: valueAt(reply, 'result', 'inputRequests') ?? {},
    });
  }

  /** The same object, unless it continues a chain that is known. */
  continued(request: JsonObject): JsonObject {
    const { inputResponses, requestState, ...params } = paramsOf(request);
    if (inputResponses === undefined && requestState === undefined) return request;
    const chain = this.waiting.get(Chains.link(request, requestState));
    if (!chain) return request;
    return withRound(
      { ...request, params: { ...params, [ROUNDS]: chain.rounds } },
      chain.asked,
      inputResponses ?? {},
    );
  }
}

/** A server that rejects a request's headers, version or capabilities says nothing about the call inside it. */
export function inExactForm(request: JsonObject, headers: readonly Header[]): JsonObject {
  const own = headers
    .map(([name, value]): Header => [name.toLowerCase(), value])
    .filter(([name]) => name.startsWith('mcp-'));
  const { [META.version]: version = null, [META.capabilities]: capabilities } = metaOf(request);
  return withOwn(request, FORM, {
    ...Object.fromEntries(own.map(([name, value]) => [name, name === SESSION_HEADER || value])),
    version,
    capabilities: isObject(capabilities) ? capabilities : null,
  });
}

/** No live request has this form, since a replayed session never expires. */
export function inExpiredSession(request: JsonObject): JsonObject {
  return withOwn(request, FORM, 'expired');
}
