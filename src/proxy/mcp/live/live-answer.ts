import type { Readable } from 'node:stream';
import { withResolvers } from '../../../base/promise.js';
import type { RpcMessage } from '../../../traffic/calls/rpc-message.js';
import { NO_BYTES, withoutFraming } from '../../../traffic/calls/wire.js';
import { listPage } from '../../../traffic/mcp/listing.js';
import { eventOf, isRequest, valuesIn } from '../../../traffic/mcp/messages.js';
import type { LiveResponse, Transport } from '../../live/dispatcher.js';
import type {
  Answer,
  AnswerFacts,
  LiveSource,
  Outbound,
  PendingCall,
  StreamStep,
} from '../../sources/source.js';
import { stepQueue } from '../../sources/source.js';
import { lastSteps } from '../last-steps.js';
import { endingAtReply } from './until-reply.js';

/**
 * One live MCP call. An agent acts on the reply without waiting for the end of its stream, so the reply is held back
 * until the call is in the journal and what it listed is known.
 */
class LiveMcpCall {
  private readonly early = withResolvers<Answer>();
  /** Questions that go ahead of a reply that is kept back for a `patch`. */
  private questions: Readable | undefined;
  private hasReply = false;

  constructor(private readonly pending: PendingCall) {}

  async run(live: LiveSource, outbound: Outbound): Promise<Answer> {
    const transport = outbound.transport && this.watched(outbound.transport);
    const answered = live
      .answer(this.pending, { ...outbound, transport })
      .then((answer) => this.passedOn(answer));
    answered.catch((error: Error) => this.questions?.destroy(error));
    return Promise.race([this.early.promise, answered]);
  }

  private watched(send: Transport): Transport {
    const requests = valuesIn(this.pending.call.body.value).filter(isRequest).length;
    if (requests === 0) return send;
    return async (...request) => {
      const live = await send(...request);
      return endingAtReply(live, requests, (message, isLast) => this.hear(live, message, isLast));
    };
  }

  private hear({ status, headers }: LiveResponse, message: RpcMessage, isLast: boolean): void {
    this.hasReply ||= isLast;
    if (this.pending.override?.patch === undefined || !isRequest(message.value)) return;
    if (!this.questions) {
      this.questions = stepQueue();
      this.early.resolve({
        facts: { outcome: 'live', inDoubt: true, isOpen: true },
        reply: { status, headers: withoutFraming('POST', status, headers), body: NO_BYTES },
        stream: this.questions,
      });
    }
    this.questions.push(eventOf(message));
  }

  private passedOn(answer: Answer): Answer {
    if (answer.stream) return { ...answer, stream: this.holdingReply(answer.stream) };
    this.learnTools(answer.facts);
    if (this.questions) for (const step of [...lastSteps(answer), null]) this.questions.push(step);
    return answer;
  }

  private async *holdingReply(stream: AsyncIterable<StreamStep>): AsyncGenerator<StreamStep> {
    const held: Buffer[] = [];
    for await (const step of stream) {
      if (Buffer.isBuffer(step) && this.hasReply) held.push(step);
      else yield step;
      if (step !== 'reset' && !Buffer.isBuffer(step)) this.learnTools(step);
    }
    yield* held;
  }

  private learnTools({ response }: AnswerFacts): void {
    const { call, session } = this.pending;
    const request = valuesIn(call.body.value).find(({ method }) => method === 'tools/list');
    const page = request && response && listPage(request, response);
    if (page) session.plan.resolvers.get(call.upstream)?.learnTools(page.tools);
  }
}

export function liveMcpAnswer(live: LiveSource, pending: PendingCall, outbound: Outbound): Promise<Answer> {
  return new LiveMcpCall(pending).run(live, outbound);
}
