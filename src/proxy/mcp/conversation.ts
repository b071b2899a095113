import { type Json, type JsonObject, valueAt } from '../../base/json/value.js';
import { headerValue } from '../../traffic/calls/wire.js';
import { META, metaOf, SESSION_HEADER } from '../../traffic/mcp/eras.js';
import { isRequest, paramsOf, type RpcMessage, withId, withParams } from '../../traffic/mcp/messages.js';
import { Chains } from '../../traffic/mcp/rounds.js';
import type { RecordedCall } from '../../traffic/replay/recorded.js';
import type { Exchange } from '../exchange.js';
import type { ProxySession } from '../session/session.js';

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

const conversations = new WeakMap<ProxySession, Map<string, Conversation>>();

export function conversationOf(
  { session, upstream, raw }: Exchange,
  id = headerValue(raw.headers, SESSION_HEADER),
): Conversation {
  const own = conversations.get(session) ?? new Map<string, Conversation>();
  const key = `${upstream.name} ${id}`;
  const conversation = own.get(key) ?? new Conversation();
  conversations.set(session, own.set(key, conversation));
  return conversation;
}
