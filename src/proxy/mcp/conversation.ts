import { type Json, type JsonObject, valueAt } from '../../base/json/value.js';
import type { Upstream } from '../../traffic/calls/call.js';
import type { RpcMessage } from '../../traffic/calls/rpc-message.js';
import type { Header } from '../../traffic/calls/wire.js';
import { headerValue } from '../../traffic/calls/wire.js';
import { META, metaOf, SESSION_HEADER } from '../../traffic/mcp/eras.js';
import { isRequest, paramsOf, withId, withParams } from '../../traffic/mcp/messages.js';
import { Chains } from '../../traffic/mcp/rounds.js';
import type { RecordedCall } from '../../traffic/replay/recorded.js';

const MAX_UNHEARD = 1000;
const LIST_CHANGED = /^notifications\/(\w+)\/list_changed$/;

/** Takes the client's answer, and gives the recorded call that vouches for it. */
type Asker = (answer: JsonObject) => RecordedCall | undefined;

export interface Subscriber {
  /** The `subscriptions/listen` request; a GET stream has none. */
  request: JsonObject | undefined;
  hear(message: RpcMessage): void;
}

function isSubscribed(request: JsonObject, message: JsonObject): boolean {
  const wanted = paramsOf(request).notifications;
  const list = LIST_CHANGED.exec(String(message.method))?.[1];
  if (list) return valueAt(wanted, `${list}ListChanged`) === true;
  const uris = valueAt(wanted, 'resourceSubscriptions');
  return (
    message.method === 'notifications/resources/updated' &&
    Array.isArray(uris) &&
    uris.includes(paramsOf(message).uri ?? null)
  );
}

/** The message under this listener's subscription id. */
export function addressedTo(request: JsonObject | undefined, message: RpcMessage): RpcMessage {
  const { [META.subscription]: recorded, ...meta } = metaOf(message.value);
  if (!request) return recorded === undefined ? message : withParams(message, { _meta: meta });
  return withParams(message, { _meta: { ...meta, [META.subscription]: request.id ?? null } });
}

/** What replay keeps for one client of one MCP server, as the server itself would. */
export class Conversation {
  readonly chains = new Chains();
  capabilities: Json | undefined;
  /** The client has sent DELETE for its session. */
  hasEnded = false;
  readonly listeners = new Set<Subscriber>();
  /** By the id that the question was sent under. One that no call waits for has no asker. */
  readonly questions = new Map<Json | undefined, Asker | undefined>();
  /** The way to end each call that is still open, by its id. */
  readonly open = new Map<Json | undefined, () => void>();
  private lastQuestion = -1;
  private readonly unheard: RpcMessage[] = [];
  private readonly told = new Set<RecordedCall>();

  /** Questions from several takes may have the same id. */
  ask(question: RpcMessage, asker?: Asker): RpcMessage {
    this.questions.set(++this.lastQuestion, asker);
    return withId(question, this.lastQuestion);
  }

  listen(listener: Subscriber): void {
    this.listeners.add(listener);
    const waiting = this.unheard.splice(0);
    if (!listener.request) for (const message of waiting) this.tell(message);
  }

  /** Says, once, what the server said of its own accord around this call. */
  tellAsides(recorded: RecordedCall): void {
    const asides = recorded.take.unfolded.get(recorded.position)?.asides ?? [];
    if (asides.length === 0 || this.told.has(recorded)) return;
    this.told.add(recorded);
    for (const message of asides) this.tell(message);
  }

  private tell(message: RpcMessage): void {
    const { value } = message;
    if (isRequest(value) && !valueAt(this.capabilities, String(value.method).split('/')[0] as string)) return;
    if (this.listeners.size === 0 && this.unheard.length < MAX_UNHEARD) this.unheard.push(message);
    const all = [...this.listeners];
    for (const { request, hear } of all)
      if (request && isSubscribed(request, value)) hear(addressedTo(request, message));
    all
      .findLast(({ request }) => !request)
      ?.hear(isRequest(value) ? this.ask(message) : addressedTo(undefined, message));
  }
}

/** The conversations of one session. */
export class Conversations {
  private readonly byClient = new Map<string, Conversation>();

  /** `headers` are redacted. A session id has the same placeholder in the answer that gave it and in later requests. */
  of({ name }: Upstream, headers: readonly Header[]): Conversation {
    const key = `${name} ${headerValue(headers, SESSION_HEADER)}`;
    const conversation = this.byClient.get(key) ?? new Conversation();
    this.byClient.set(key, conversation);
    return conversation;
  }
}
