import { canonicalJson } from '../../base/json/canonical.js';
import type { JsonObject } from '../../base/json/value.js';
import type { RpcMessage } from '../calls/rpc-message.js';
import { headerValue, type WireRequest, type WireResponse } from '../calls/wire.js';
import { META, metaOf, SESSION_HEADER } from './eras.js';
import { isQuestion, isReply, isRequest, messagesIn } from './messages.js';

export const ACKNOWLEDGED = 'notifications/subscriptions/acknowledged';
const MAY_ASK = /^(tools\/call|prompts\/get|resources\/read|tasks\/result)$/;

/** One MCP exchange of a take. */
export interface Thread {
  position: number;
  /** The position of the last call that arrived before it was answered. */
  end: number;
  upstream: string;
  /** When it started, in milliseconds on the recording process's clock. */
  at: number | undefined;
  request: WireRequest;
  /** The request's message; empty for a GET, a DELETE or a batch. */
  sent: JsonObject;
  response: WireResponse;
  heard: RpcMessage[];
  /** What the server said of its own accord, between this call and the next. */
  asides: RpcMessage[];
}

export function threadOf(facts: Omit<Thread, 'heard' | 'asides'>): Thread {
  return { ...facts, heard: [...messagesIn(facts.response)], asides: [] };
}

export function isListening({ request, sent }: Thread): boolean {
  return request.method === 'GET' || sent.method === 'subscriptions/listen';
}

const connectionOf = ({ upstream, request }: Thread): string =>
  `${upstream} ${headerValue(request.headers, SESSION_HEADER)}`;
const addressOf = (thread: Thread, { id }: JsonObject): string =>
  `${connectionOf(thread)} ${canonicalJson(id)}`;

function addTo<T>(lists: Map<string, T[]>, key: string, item: T): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}

/** The threads of one take, with what went over a listening stream moved to the call that it belongs to. */
export class Threads {
  /** The thread in which the client answered each question. */
  readonly answers = new Map<RpcMessage, Thread>();
  private readonly posts = new Map<string, Thread[]>();
  private readonly unanswered = new Map<string, Thread[]>();

  constructor(readonly all: readonly Thread[]) {
    for (const thread of all) {
      if (thread.request.method === 'POST' && !isListening(thread))
        addTo(this.posts, connectionOf(thread), thread);
      if (isRequest(thread.sent) && !thread.heard.some(({ value }) => isReply(value)))
        addTo(this.unanswered, addressOf(thread, thread.sent), thread);
    }
    this.pairAnswers();
    for (const thread of all) if (!isListening(thread) && isRequest(thread.sent)) this.setAsideStrays(thread);
    for (const stream of all.filter(isListening)) {
      if (stream.response.status !== 200) continue;
      const isOwn = ({ value }: RpcMessage): boolean =>
        stream.request.method === 'POST' && (value.method === ACKNOWLEDGED || value.error !== undefined);
      for (const message of stream.heard) if (!isOwn(message)) this.move(message, stream);
      stream.heard = stream.heard.filter(isOwn);
    }
  }

  private pairAnswers(): void {
    const given = new Map<string, Thread[]>();
    for (const thread of this.all)
      if (isReply(thread.sent)) addTo(given, addressOf(thread, thread.sent), thread);
    for (const thread of this.all) {
      for (const question of thread.heard.filter(({ value }) => isQuestion(value))) {
        const answer = given.get(addressOf(thread, question.value))?.shift();
        if (answer) this.answers.set(question, answer);
      }
    }
  }

  /** A server asks for roots when it likes, and on stdio that lands in whichever request is open. */
  private setAsideStrays(thread: Thread): void {
    const mayAsk = MAY_ASK.test(String(thread.sent.method));
    const isStray = (message: RpcMessage): boolean =>
      isQuestion(message.value) &&
      (!mayAsk || (message.value.method === 'roots/list' && !this.answers.has(message)));
    thread.asides.push(...thread.heard.filter((message) => isStray(message) && this.answers.has(message)));
    thread.heard = thread.heard.filter((message) => !isStray(message));
  }

  private move(message: RpcMessage, stream: Thread): void {
    const { value } = message;
    const posts = this.posts.get(connectionOf(stream)) ?? [];
    if (isReply(value)) {
      // The server hung up, and the client fetched the rest with `Last-Event-ID`.
      const resumed = this.unanswered.get(addressOf(stream, value))?.shift();
      if (resumed && resumed !== stream && resumed.response.status === 200) {
        resumed.heard.push(message);
        resumed.end = Math.max(resumed.end, stream.position);
      }
      return;
    }
    // No answer could match a question that the client left open.
    if (
      isRequest(value) &&
      (!isQuestion(value) || !this.answers.has(message) || this.moveQuestion(message, posts))
    )
      return;
    const time = (stream.at ?? Number.NaN) + (message.ms ?? 0);
    const isFiltered = metaOf(value)[META.subscription] !== undefined;
    const before = posts.findLast(
      ({ at, position }) => at !== undefined && at <= time && (!isFiltered || position > stream.position),
    );
    (before ?? stream).asides.push(message);
  }

  /** A server may ask on the listening stream while a call waits for the answer. */
  private moveQuestion(question: RpcMessage, posts: readonly Thread[]): boolean {
    const answeredAt = this.answers.get(question)?.position ?? -1;
    const waiting = posts.findLast(
      ({ position, end, sent }) =>
        position < answeredAt && end >= answeredAt && MAY_ASK.test(String(sent.method)),
    );
    const replyAt = waiting?.heard.findIndex(({ value }) => isReply(value)) ?? -1;
    waiting?.heard.splice(replyAt === -1 ? waiting.heard.length : replyAt, 0, question);
    return waiting !== undefined;
  }
}
