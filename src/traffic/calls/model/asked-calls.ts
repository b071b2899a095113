import { groupedBy } from '../../../base/groups.js';
import { canonicalJson } from '../../../base/json/canonical.js';
import type { AskedCall } from './api.js';
import { isHandoff } from './delegation.js';
import { isSameCall, likeliestCalls, type SentRequest } from './same-call.js';
import type { ModelTurn } from './turn.js';

/** A tool call seen in model traffic. */
export interface SeenCall extends AskedCall {
  askedIn: ModelTurn;
  /** The handoff or sub-agent whose model asked for it. */
  parent: SeenCall | undefined;
  /** The provider ran it, so the reply held its result. */
  isHosted: boolean;
  /** It gave the conversation to another agent. */
  isHandoff?: boolean;
  /** The turns of a model that ran within it. */
  innerTurns?: { first: ModelTurn; last: ModelTurn };
  /** How many requests were placed under it. */
  requestCount: number;
  /** It was asked for again, as when a client retries, and the later call stands for it. */
  isRepeated?: boolean;
}

/**
 * Follows the calls that models ask for through one session. A call is open from the reply that asks for it until a
 * request carries its result. It looks only back, so the proxy and a later reader of the journal place requests alike.
 */
export class AskedCalls {
  private readonly waiting = new Map<string, SeenCall[]>();
  private readonly open = new Set<SeenCall>();

  /** Takes in a request to a model. Gives the handoff or sub-agent that the turn belongs to. */
  hear(turn: ModelTurn): SeenCall | undefined {
    const answered = this.takeResults(turn);
    const handoff = answered.find((call) => isHandoff(call, call.askedIn, turn));
    if (handoff) handoff.isHandoff = true;
    if (answered.length > 0) return handoff ?? answered[0]?.parent;

    const request = this.open.size > 0 && canonicalJson(turn.request);
    const retried = [...this.open].filter(({ askedIn }) => canonicalJson(askedIn.request) === request);
    for (const call of retried) this.open.delete(call);
    if (retried.length > 0) return retried[0]?.parent;

    const [host, other] = likeliestCalls({ upstream: '', tool: '', args: turn.request }, this.innermost());
    if (!host || other) return undefined;
    // A handoff that filters the history never gets its result.
    if (isHandoff(host, host.askedIn, turn)) {
      host.isHandoff = true;
      this.open.delete(host);
    }
    return host;
  }

  /** Takes in a model's reply. A reply that the agent is not given opens no call. */
  ask(turn: ModelTurn, parent: SeenCall | undefined, isWithheld = false): SeenCall[] {
    const calls = turn.api.callsIn(turn.reply).map(
      (call): SeenCall => ({
        ...call,
        askedIn: turn,
        parent,
        isHosted: call.result !== undefined,
        requestCount: 0,
      }),
    );
    if (parent) parent.innerTurns = { first: parent.innerTurns?.first ?? turn, last: turn };
    // A call that waited for approval comes again, with its result.
    for (const call of calls.filter(({ result }) => result)) {
      for (const earlier of this.waiting.get(call.key)?.filter((one) => isSameCall(call, one)) ?? []) {
        earlier.isRepeated = true;
        this.open.delete(earlier);
      }
    }
    const opened = isWithheld ? [] : calls.filter(({ result }) => !result);
    groupedBy(opened, ({ key }) => key, this.waiting);
    for (const call of opened) this.open.add(call);
    return calls;
  }

  /** The open calls that wait for no sub-agent's call. */
  innermost(): SeenCall[] {
    const hosts = new Set<SeenCall>();
    for (const call of this.open) for (let host = call.parent; host; host = host.parent) hosts.add(host);
    return [...this.open].filter((call) => !hosts.has(call));
  }

  /** The call that a request is made for: the only open one, else the one that its values single out. */
  place(request: SentRequest, open = this.innermost()): SeenCall | undefined {
    const likeliest = likeliestCalls(request, open);
    if (!likeliest.every((call) => isSameCall(call, likeliest[0]))) return undefined;
    // Calls that are alike in everything take the requests in turn.
    const [call] = likeliest.sort((a, b) => a.requestCount - b.requestCount);
    if (call) call.requestCount++;
    return call;
  }

  private takeResults(turn: ModelTurn): SeenCall[] {
    const answered: SeenCall[] = [];
    const results = this.waiting.size > 0 ? turn.api.resultsIn(turn.request) : [];
    for (const [key, answers] of groupedBy(results, (result) => result.key)) {
      // A request repeats the whole history, and keys may recur in it: the newest results are the new ones.
      const calls = this.waiting.get(key) ?? [];
      const newest = calls.filter(({ askedIn }) => askedIn === calls.at(-1)?.askedIn);
      for (const call of newest.reverse().slice(0, answers.length)) {
        call.result = answers.pop();
        answered.push(call);
      }
      for (const call of calls) {
        call.isRepeated ||= !call.result && call.requestCount === 0 && isSameCall(call, calls.at(-1));
        this.open.delete(call);
      }
      this.waiting.delete(key);
    }
    return answered;
  }
}
