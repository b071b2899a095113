import type { JsonObject } from '../../base/json/value.js';
import { withResolvers } from '../../base/promise.js';
import type { Call } from '../../traffic/calls/call.js';
import type { RpcMessage } from '../../traffic/calls/rpc-message.js';
import type { WireResponse } from '../../traffic/calls/wire.js';
import { NO_BYTES } from '../../traffic/calls/wire.js';
import {
  eventOf,
  isQuestion,
  isReply,
  messagesIn,
  STREAM_HEADERS,
  withMessages,
} from '../../traffic/mcp/messages.js';
import { readdressMcp } from '../../traffic/mcp/readdress.js';
import { afterAnswer } from '../../traffic/mcp/rounds.js';
import type { RecordedCall } from '../../traffic/replay/recorded.js';
import type { ServedAnswer } from '../../traffic/replay/session-replay.js';
import { missed, sourceOf } from '../sources/recorded.js';
import type { Answer, AnswerFacts, PendingCall, StreamStep } from '../sources/source.js';
import { patchedFor } from '../sources/source.js';
import type { Conversation } from './conversation.js';
import { lastSteps } from './last-steps.js';
import { callWith } from './lookup.js';

const HEAD: WireResponse = { status: 200, headers: STREAM_HEADERS, body: NO_BYTES };

interface Round {
  request: JsonObject;
  call: Call;
  /** Undefined when the recording has no such answer from the client. */
  served: ServedAnswer | undefined;
}

/** Replays a call that waited for the client: for its answers to the server's questions, or for it to give up. */
export class Dialogue {
  private readonly said: RpcMessage[] = [];
  private readonly left = withResolvers<undefined>();
  private readonly leave = (): void => this.left.resolve(undefined);

  constructor(
    private readonly pending: PendingCall,
    private readonly conversation: Conversation,
    private readonly first: ServedAnswer,
  ) {}

  answer(request: JsonObject): Answer {
    const { pending, conversation, first } = this;
    pending.onGone(this.leave);
    conversation.open.set(request.id, this.leave);
    const facts: AnswerFacts = {
      outcome: 'replayed',
      given: HEAD,
      source: sourceOf(first.recorded),
      isOpen: true,
    };
    return { facts, reply: HEAD, stream: this.steps(request) };
  }

  private async *steps(request: JsonObject): AsyncGenerator<StreamStep> {
    const withdraw = this.pending.cancelOnClose({ cancel: this.leave, isStream: true });
    try {
      yield* this.play({ request, call: this.pending.call, served: this.first });
    } finally {
      this.conversation.open.delete(request.id);
      withdraw();
    }
  }

  private async *play({ request, call, served }: Round): AsyncGenerator<StreamStep> {
    const { pending } = this;
    if (!served) return yield* lastSteps(await missed(pending, call));
    const { recorded } = served;
    this.conversation.tellAsides(recorded);
    const part = readdressMcp(served.response, recorded.take.requestAt(recorded.position), pending.call);
    for (const message of messagesIn(part)) {
      this.said.push(message);
      if (isReply(message.value)) return yield* lastSteps(this.whole(recorded));
      if (!isQuestion(message.value)) {
        yield eventOf(message);
        continue;
      }
      const answered = withResolvers<Round>();
      yield eventOf(
        this.conversation.ask(message, (answer) => this.hear(request, message, answer, answered.resolve)),
      );
      const next = await Promise.race([answered.promise, this.left.promise]);
      if (next) return yield* this.play(next);
      break;
    }
    // The recording has no reply, as when the client timed out. It does so again.
    yield this.whole(recorded).facts;
    await this.left.promise;
  }

  /** Looks up the round that the client's answer leads to. */
  private hear(
    request: JsonObject,
    question: RpcMessage,
    answer: JsonObject,
    goOn: (round: Round) => void,
  ): RecordedCall | undefined {
    const next = afterAnswer(request, question.value, answer);
    const call = callWith(this.pending, next);
    const isWaiting = this.conversation.open.get(request.id) === this.leave;
    const served = isWaiting ? this.pending.session.replay.serve(call) : undefined;
    goOn({ request: next, call, served });
    return served?.recorded;
  }

  /** All that was said so far, as one answer. */
  private whole(last: RecordedCall): Answer {
    const response = withMessages(HEAD, this.said);
    const given = patchedFor(this.pending, response);
    return {
      facts: {
        outcome: 'replayed',
        response,
        given,
        source: sourceOf(this.first.recorded),
        raced: last.racing && true,
      },
      reply: given ?? response,
    };
  }
}
