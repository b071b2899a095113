import type { JsonObject } from '../../base/json/value.js';
import type { Call } from '../../traffic/calls/call.js';
import { NO_BYTES, type WireResponse } from '../../traffic/calls/wire.js';
import {
  eventOf,
  isQuestion,
  isReply,
  messagesIn,
  type RpcMessage,
  STREAM_HEADERS,
  withMessages,
} from '../../traffic/mcp/messages.js';
import { readdressMcp } from '../../traffic/mcp/readdress.js';
import { afterAnswer } from '../../traffic/mcp/rounds.js';
import { explainMiss } from '../../traffic/replay/miss.js';
import { answerOf, type RecordedCall } from '../../traffic/replay/recorded.js';
import type { Client } from '../client.js';
import type { Exchange } from '../exchange.js';
import { refuseAsMiss, sourceOf } from '../sources/recorded.js';
import type { Conversation } from './conversation.js';
import { callWith } from './lookup.js';

const HEAD: WireResponse = { status: 200, headers: STREAM_HEADERS, body: NO_BYTES };

interface Round {
  request: JsonObject;
  call: Call;
  /** Undefined when the recording has no such answer from the client. */
  recorded: RecordedCall | undefined;
}

/** A client whose stream has begun: a whole answer becomes its last events. */
function continuing(client: Client): Client {
  return {
    send(response) {
      for (const message of messagesIn(response)) if (isReply(message.value)) client.write(eventOf(message));
      client.end();
    },
    begin() {},
    write: (piece) => client.write(piece),
    end: () => client.end(),
    reset: () => client.reset(),
    onGone: (listener) => client.onGone(listener),
  };
}

/** Replays a call that waited for the client: for its answers to the server's questions, or for it to give up. */
export class Dialogue {
  private readonly said: RpcMessage[] = [];
  private readonly left: Promise<undefined>;
  private leave!: () => void;

  constructor(
    private readonly exchange: Exchange,
    private readonly conversation: Conversation,
  ) {
    this.left = new Promise((resolve) => {
      this.leave = () => resolve(undefined);
    });
  }

  async run(request: JsonObject, first: RecordedCall): Promise<void> {
    const { exchange, conversation } = this;
    exchange.client.begin(HEAD);
    exchange.client = continuing(exchange.client);
    exchange.client.onGone(this.leave);
    conversation.open.set(request.id, this.leave);
    const withdraw = exchange.session.cancelOnClose({ cancel: this.leave, isStream: true });
    try {
      await this.play({ request, call: exchange.call, recorded: first }, first);
    } finally {
      conversation.open.delete(request.id);
      withdraw();
    }
  }

  private async play({ request, call, recorded }: Round, first: RecordedCall): Promise<void> {
    const { exchange } = this;
    if (!recorded) return refuseAsMiss(exchange, explainMiss(call, exchange.session.replay));
    this.conversation.tellAsides(recorded);
    const part = readdressMcp(answerOf(recorded), recorded.take.requestAt(recorded.position), exchange.call);
    for (const message of messagesIn(part)) {
      this.said.push(message);
      if (isReply(message.value)) return exchange.client.send(await this.log(first, recorded));
      if (!isQuestion(message.value)) {
        exchange.client.write(eventOf(message));
        continue;
      }
      const next = await Promise.race([this.ask(request, message), this.left]);
      if (next) return this.play(next, first);
      break;
    }
    // The recording has no reply, as when the client timed out. It does so again.
    await this.log(first, recorded);
    await this.left;
    exchange.client.end();
  }

  private ask(request: JsonObject, question: RpcMessage): Promise<Round> {
    const { exchange } = this;
    return new Promise((resolve) => {
      const asked = this.conversation.ask(question, (answer) => {
        const next = afterAnswer(request, question.value, answer);
        const call = callWith(exchange, next);
        const isWaiting = this.conversation.open.get(request.id) === this.leave;
        const recorded = isWaiting ? exchange.session.replay.serve(call) : undefined;
        resolve({ request: next, call, recorded });
        return recorded;
      });
      exchange.client.write(eventOf(asked));
    });
  }

  private async log(first: RecordedCall, last: RecordedCall): Promise<WireResponse> {
    const { exchange } = this;
    const response = withMessages(HEAD, this.said);
    const given = exchange.patch(response);
    if (last.write) exchange.session.tally.addWrite(exchange.call.tool);
    await exchange.log({
      outcome: 'replayed',
      response,
      given,
      source: sourceOf(first),
      raced: last.racing && true,
    });
    return given ?? response;
  }
}
