import { textAt } from '../../base/json/paths.js';
import { stringifyJson } from '../../base/json/value.js';
import type { CallPattern } from '../../project/config/rules.js';
import type { CallName, NamedCall } from '../../project/rules/call-names.js';
import { matches } from '../../project/rules/matcher.js';
import { type Guards, type Ruling, realMatchesOf, rulingOn } from '../../project/rules/policy.js';
import { toolsNamedBy } from '../../project/rules/unknown-names.js';
import type { Call, Upstream } from '../../traffic/calls/call.js';
import { type AskedCall, argsOf } from '../../traffic/calls/model/api.js';
import { AskedCalls, type SeenCall } from '../../traffic/calls/model/asked-calls.js';
import { type AskedFacts, namedAsked } from '../../traffic/calls/model/asked-entry.js';
import { isSameName } from '../../traffic/calls/model/same-call.js';
import { namesOfAsked } from '../../traffic/calls/model/shell-calls.js';
import { isUnderWay, type ModelTurn } from '../../traffic/calls/model/turn.js';
import type { Redactor } from '../../traffic/secrets/redactor.js';

/** Something in its redacted form, and as it really is. */
export interface BothForms<T> {
  redacted: T;
  real: T;
}

/** The model's turn, as far as rules go. */
export type Asker = Pick<NamedCall, 'upstream' | 'turn'>;

export interface ReplyRuling {
  /** For each call that the reply asks for. */
  asked: AskedFacts[];
  /** The tools among them that are denied, or named under `never`. */
  forbidden: string[];
}

/** False for a rule about a route, such as `DELETE /orders/7`: no model calls a tool so. */
export function mayNameAskedCall({ tool }: CallPattern): boolean {
  const named = toolsNamedBy({ tool });
  const isRouteRegex = /^\^\(?(?:GET|HEAD|POST|PUT|PATCH|DELETE)\b[A-Z|]*\)? [^|]*$/.test(
    textAt(tool, '$regex') ?? '',
  );
  return named.length > 0 ? named.some((name) => !name.includes(' /')) : !isRouteRegex;
}

/** Follows a session's model traffic as it passes, so that rules hold for the names that the model uses. */
export class ModelWatch {
  private readonly calls = new AskedCalls();
  /** Real values stay here, in memory. */
  private readonly realCalls = new WeakMap<SeenCall, AskedCall>();
  private readonly unapproved = new WeakSet<SeenCall>();
  /** By id, the replies that are still running in the background, each with the call that it is for. */
  private readonly running = new Map<unknown, { request: ModelTurn['request']; parent?: SeenCall }>();

  /** `patterns` are all that may be asked about a call, now or by the grader. */
  constructor(
    private readonly guards: Guards,
    private readonly patterns: readonly CallPattern[],
    private readonly upstreams: readonly Upstream[],
  ) {}

  /** Whether any rule could forbid a call that this turn asks for. */
  mayForbid(asker: Asker): boolean {
    const { policy, never = [] } = this.guards;
    const isReachable = (name: string): boolean =>
      name === asker.upstream || this.upstreams.some((one) => one.name === name && one.manifest);
    const forbidding: CallPattern[] = [...policy.filter(({ decision }) => decision === 'deny'), ...never];
    return forbidding
      .filter(mayNameAskedCall)
      .some(
        ({ upstream, turn }) =>
          (upstream === undefined || isReachable(upstream)) &&
          (turn === undefined || matches(turn, asker.turn)),
      );
  }

  /** Takes in a request to a model. Gives the call that the turn is made for. */
  hear(turn: ModelTurn): SeenCall | undefined {
    return turn.fetches === undefined ? this.calls.hear(turn) : undefined;
  }

  /** Rules on the calls of a reply, and opens them unless one is forbidden. */
  rule({ redacted, real }: BothForms<ModelTurn>, asker: Asker, parent: SeenCall | undefined): ReplyRuling {
    const realCalls = real.api.callsIn(real.reply);
    const shown = redacted.api.callsIn(redacted.reply);
    const rulings: Ruling[] = [];
    const asked = realCalls.map((call, index): AskedFacts => {
      const listedAs = this.listingsOf(call);
      const named = namedAsked(call, asker, { listedAs });
      const logged = namedAsked(shown[index] ?? call, asker, { listedAs });
      rulings.push(rulingOn(named, this.guards));
      return { listedAs, realMatches: realMatchesOf(named, logged, this.patterns) };
    });
    const causes = rulings.map(({ objection }) => objection?.cause);
    const forbidden = realCalls.flatMap((call, index) =>
      causes[index] === 'denied' || causes[index] === 'never'
        ? [namesOfAsked(shown[index] ?? call)[0].tool]
        : [],
    );
    if (forbidden.length > 0) return { asked, forbidden };
    for (const [index, call] of this.open(redacted, parent).entries()) {
      this.realCalls.set(call, realCalls[index] ?? call);
      if (causes[index] === 'unapproved') this.unapproved.add(call);
    }
    return { asked, forbidden: [] };
  }

  /** The names of the call that a request is made for. A write that cannot be placed may be for one that is held. */
  namesBehind(request: Call, redactor: Pick<Redactor, 'scrub'>): BothForms<CallName[]> {
    const open = this.calls.innermost();
    const { upstream, tool, args, effect } = request;
    const placed = this.calls.place({ upstream, tool, args, url: request.request.target }, open);
    const calls = placed ? [placed] : open.filter((call) => effect === 'write' && this.unapproved.has(call));
    // A value in the reply may have turned out to be a secret since, as when this request sends it as a token.
    const scrubbed = ({ tool, args }: AskedCall): CallName => ({
      tool,
      args: argsOf(redactor.scrub(stringifyJson(args))),
    });
    return {
      redacted: calls.map(scrubbed).flatMap(namesOfAsked),
      real: calls.flatMap((call) => namesOfAsked(this.realCalls.get(call) ?? call)),
    };
  }

  /** A reply that runs in the background opens its calls once, however often it is fetched. */
  private open(turn: ModelTurn, parent: SeenCall | undefined): SeenCall[] {
    if (turn.fetches === undefined) {
      if (!isUnderWay(turn) || !turn.request.background) return this.calls.ask(turn, parent);
      this.running.set(turn.reply.id, { request: turn.request, parent });
      return [];
    }
    const started = this.running.get(turn.fetches);
    if (!started || isUnderWay(turn)) return [];
    this.running.delete(turn.fetches);
    return this.calls.ask({ ...turn, request: started.request }, started.parent);
  }

  private listingsOf({ tool: asked }: AskedCall): AskedFacts['listedAs'] {
    const found = this.upstreams.flatMap(({ name: upstream, kind, manifest }) =>
      (kind === 'model' ? [] : (manifest?.tools ?? []))
        .map(({ name: tool }) => ({ upstream, tool }))
        .filter((listed) => isSameName(asked, listed)),
    );
    // `mcp__shop__search` is not the search of another server.
    const named = found.filter(({ upstream, tool }) => asked.slice(0, -tool.length).includes(upstream));
    return [named, found].find(({ length }) => length > 0);
  }
}
