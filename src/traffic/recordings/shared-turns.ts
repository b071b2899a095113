import { ChangeReader } from '../../base/changes/change.js';
import { sharableText, worthwhileChanges } from '../../base/changes/change-writer.js';
import { displayPath } from '../../base/files/display-path.js';
import { type Json, stringifyJson } from '../../base/json/value.js';
import { bodyValue } from '../calls/body.js';
import { isPrompt } from '../calls/model/inference.js';
import { toolFieldsIn, toolsSentIn } from '../calls/model/sent-tools.js';
import type { Resolver } from '../calls/resolver.js';
import type { RecordingHead, StoredCall, Take } from './format.js';
import { bodyBytes, type StoredBody, storeBody, withStoredBody } from './stored-body.js';
import { requestOf } from './stored-call.js';

/** The calls as a file holds them: in a long conversation with a model, each turn is a change to an earlier one. */
export function withSharedTurns(calls: readonly StoredCall[], { upstreams }: RecordingHead): StoredCall[] {
  const models = new Set(upstreams.flatMap(({ name, kind }) => (kind === 'model' ? name : [])));
  const toolsSent = new Set<string>();
  const hasSameTools: boolean[] = [];
  function* texts(): Generator<string | undefined> {
    for (const { upstream, request, response } of calls) {
      const isModel = models.has(upstream);
      const bytes = isModel ? bodyBytes(request) : undefined;
      const sent = bytes && sharableText('request', bytes);
      const tools = sent && stringifyJson([upstream, request.url, toolsSentIn(bodyValue(bytes, []))]);
      hasSameTools.push(!!tools && toolsSent.has(tools));
      if (tools) toolsSent.add(tools);
      yield sent;
      yield isModel && response ? sharableText('reply', bodyBytes(response)) : undefined;
    }
  }
  const changes = worthwhileChanges(texts());
  return calls.map(({ sameTools: _old, request, response, ...call }, position) => {
    const [sent, reply] = changes.slice(2 * position, 2 * position + 2);
    return {
      ...call,
      sameTools: (sent && hasSameTools[position]) || undefined,
      request: sent ? withStoredBody(request, { change: sent }) : request,
      response: reply && response ? withStoredBody(response, { change: reply }) : response,
    };
  });
}

/** The calls of a file with each change as its whole text. */
export function withWholeTurns(file: string, calls: readonly StoredCall[]): StoredCall[] {
  const reader = new ChangeReader();
  return calls.map((call, position) => {
    const { request, response } = call;
    if (!request.change && !response?.change) return call;
    const whole = <T extends StoredBody>(message: T, side: string): T => {
      const place = `${displayPath(file)}: calls[${position}].${side}.change`;
      return message.change ? withStoredBody(message, { text: reader.read(message.change, place) }) : message;
    };
    return { ...call, request: whole(request, 'request'), response: response && whole(response, 'response') };
  });
}

/** What pins a turn's tools, and what shows it to be a prompt where its path does not. */
function outlineOf(request: StoredBody): Json {
  const body = (request.json as Json | undefined) ?? bodyValue(bodyBytes(request), []);
  return { ...toolFieldsIn(body), messages: isPrompt(body) ? [{ role: 'user' }] : [] };
}

/** A live model's turns are never served. Each keeps its place and its tools, and loses its conversation and its reply. */
export function withoutLiveTurns(take: Take, resolvers: ReadonlyMap<string, Resolver>): Take {
  const calls = take.calls.map((call) => {
    const resolver = resolvers.get(call.upstream);
    if (resolver?.upstream.kind !== 'model' || !resolver.upstream.liveInReplay) return call;
    const turnWith = (body: Json): StoredCall | undefined => {
      const request = withStoredBody(call.request, storeBody(Buffer.from(stringifyJson(body))));
      const turn = { ...call, request, response: null };
      return resolver.resolve(requestOf(turn)).kind === 'model' ? turn : undefined;
    };
    return (call.sameTools && turnWith({})) || (turnWith(outlineOf(call.request)) ?? call);
  });
  return calls.every((call, position) => call === take.calls[position]) ? take : { ...take, calls };
}
