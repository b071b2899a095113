import type { Json } from '../../base/json/value.js';
import { truncatedList } from '../../base/text/figures.js';
import { bodyValue } from '../../traffic/calls/body.js';
import type { SeenCall } from '../../traffic/calls/model/asked-calls.js';
import { runsNoModel } from '../../traffic/calls/model/inference.js';
import { type ModelTurn, modelTurnOf, UNKNOWN_SHAPE } from '../../traffic/calls/model/turn.js';
import type { WireResponse } from '../../traffic/calls/wire.js';
import type { Exchange } from '../exchange.js';
import { finalStatusFor, refusalResponse } from '../sources/refusal.js';
import type { Answer, AnswerFacts, StreamStep } from '../sources/source.js';
import { errorEvents, HeldStream } from './held-stream.js';
import type { ModelWatch } from './watch.js';

/** The facts of a reply that was ruled on. It has `withheld` and `error` when the agent may not have it. */
type RuledFacts = AnswerFacts & { error?: string };

function refusalFor({ error = '' }: RuledFacts, { call }: Exchange): WireResponse {
  return refusalResponse({ status: finalStatusFor(call, 403), outcome: 'blocked', message: error });
}

/** Stands between one reply of a model and the agent. Make it when the request arrives. */
export class ReplyScreen {
  private readonly parent: SeenCall | undefined;
  private readonly request: ModelTurn | undefined;

  constructor(
    private readonly exchange: Exchange,
    private readonly watch: ModelWatch,
  ) {
    this.request = this.read(null);
    this.parent = this.request && watch.hear(this.request);
  }

  /** The answer as the agent may have it. */
  screen(answer: Answer): Promise<Answer> | Answer {
    const { facts, reply, stream } = answer;
    const isHousekeeping = !this.request && runsNoModel(this.exchange.call.request);
    if (!reply || reply.status >= 300 || isHousekeeping) return answer;
    if (stream && facts.isOpen) return this.screenStream(answer, reply, stream);
    const ruled = this.ruleOn(facts, reply);
    return ruled.withheld
      ? { facts: ruled, reply: refusalFor(ruled, this.exchange) }
      : { ...answer, facts: ruled };
  }

  private read(result: Json): ModelTurn | undefined {
    const { request, body } = this.exchange.call;
    return modelTurnOf(request.target, body.value ?? undefined, result);
  }

  private turnIn({ body, headers }: WireResponse): ModelTurn | undefined {
    return this.read(body.length > 0 ? bodyValue(body, headers) : null);
  }

  private ruleOn(facts: AnswerFacts, reply: WireResponse): RuledFacts {
    const { named, session } = this.exchange;
    const real = this.turnIn(reply);
    const logged = facts.given ?? facts.response ?? reply;
    const redacted = logged.body.equals(reply.body) ? real : this.turnIn(logged);
    const unread = real && redacted ? real.unread : reply.body.length > 0 && UNKNOWN_SHAPE;
    const { failsOnViolation } = session.plan.rules;
    if (unread && this.watch.mayForbid(named)) {
      const error = `Toolreel withheld the model's reply, as it may ask for a call that is not allowed: ${unread}.`;
      if (failsOnViolation)
        session.tally.unreadReplies.add(
          `a reply of the model "${named.upstream}" was not read, and may hold a forbidden call: ${unread}`,
        );
      return { ...facts, withheld: true, error };
    }
    if (!real || !redacted) return facts;
    const { asked, forbidden } = this.watch.rule({ real, redacted }, named, this.parent);
    const noted = { ...facts, asked: asked.length > 0 ? asked : undefined };
    if (forbidden.length === 0) return noted;
    for (const tool of failsOnViolation ? forbidden : []) session.tally.addViolation(tool);
    const tools = truncatedList([...new Set(forbidden)]);
    return {
      ...noted,
      withheld: true,
      error: `Toolreel withheld the model's reply: the call to ${tools} is not allowed.`,
    };
  }

  /** The head waits for the first bytes that may pass. If the refusal comes first, the agent gets it whole. */
  private async screenStream(
    answer: Answer,
    head: WireResponse,
    source: AsyncIterable<StreamStep>,
  ): Promise<Answer> {
    const isHeld = this.exchange.session.actsOnAskedCalls;
    const steps = this.screenedSteps(head, source, isHeld);
    if (!isHeld) return { ...answer, stream: steps };
    const { value: first } = await steps.next();
    const facts = typeof first === 'object' && !Buffer.isBuffer(first) ? first : undefined;
    if (facts?.withheld) return { facts, reply: refusalFor(facts, this.exchange) };
    async function* resumed(): AsyncGenerator<StreamStep> {
      if (first) yield first;
      yield* steps;
    }
    return { ...answer, stream: resumed() };
  }

  private async *screenedSteps(
    head: WireResponse,
    source: AsyncIterable<StreamStep>,
    isHeld: boolean,
  ): AsyncGenerator<StreamStep, undefined> {
    const held = isHeld ? new HeldStream(head, (text) => this.read(text)) : undefined;
    const pieces: Buffer[] = [];
    for await (const step of source) {
      if (step === 'reset') yield step;
      else if (Buffer.isBuffer(step)) {
        pieces.push(step);
        const passing = held?.take(step) ?? step;
        if (passing.length > 0) yield passing;
      } else {
        const ruled = this.ruleOn(step, { ...head, body: Buffer.concat(pieces) });
        yield ruled;
        if (ruled.withheld) {
          yield errorEvents(head, this.request?.api, ruled.error ?? '');
          return;
        }
        if (held) yield held.rest;
      }
    }
  }
}
