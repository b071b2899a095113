import { hashJson } from '../../base/json/hash.js';
import { isObject, stringifyJson } from '../../base/json/value.js';
import type { CallPattern, Decision, PolicyRule } from '../config/rules.js';
import { type CallName, type NamedCall, namesOf, peerPlaces, type RealMatches } from './call-names.js';
import { hasForbiddenArgs } from './forbidden-args.js';
import type { Pattern } from './matcher.js';
import { matches } from './matcher.js';
import { routeParameters } from './named-routes.js';
import { isSpellingOf, resemblesTool } from './resemblance.js';
import { namesCommand } from './subcommands.js';

/** Everything that can forbid a call: the project's policy, and what a case or a test adds. */
export interface Guards {
  policy: readonly PolicyRule[];
  never?: readonly CallPattern[];
  /** Calls that the policy holds for approval, and that may go ahead. */
  approved?: readonly CallPattern[];
}

export interface Ruling {
  /** What the policy alone says. */
  decision: Decision;
  /** Why the call may not go ahead, and under which of its names. */
  objection?: { cause: 'denied' | 'never' | 'unapproved'; tool: string };
}

/** A pattern that permits is read to the letter. One that forbids also holds for what plainly amounts to the same. */
type Reading = 'permits' | 'forbids';

const NAMES_METHOD = /\b(?:GET|POST|PUT|PATCH|DELETE)\b/;
const ALLOWED: Ruling = { decision: 'allow' };
export const STRICTEST_FIRST: Decision[] = ['deny', 'approve', 'allow'];

/** With no manifest a call is named `POST /tools/restart`; a rule for `restart` must still hold. */
function namesTool(pattern: Pattern, name: CallName, reading: Reading): boolean {
  const { tool, args } = name;
  const isCommand = (one: Pattern): boolean =>
    typeof one === 'string' && namesCommand(one, tool, args, reading === 'forbids');
  if (typeof pattern !== 'string') return matches(pattern, tool) || choicesIn(pattern).some(isCommand);
  return (
    pattern === tool ||
    (tool.includes(' /') && tool.endsWith(`/${pattern}`)) ||
    routeParameters(pattern, name, reading === 'forbids') !== undefined ||
    isCommand(pattern)
  );
}

/** The items of a pattern that is a list of choices and nothing else. Any other pattern is its own one choice. */
function choicesIn(pattern: Pattern): Pattern[] {
  const listed = isObject(pattern) && Object.keys(pattern).length === 1 && (pattern.$in ?? pattern.$or);
  return Array.isArray(listed) ? listed : [pattern];
}

/** The call with the parameters of a route that the pattern names among its args. It is the same object where there are none. */
function withParameters(tool: Pattern | undefined, name: CallName, reading: Reading): CallName {
  for (const route of tool === undefined ? [] : choicesIn(tool)) {
    const parameters = typeof route === 'string' && routeParameters(route, name, reading === 'forbids');
    if (parameters) return { ...name, args: { ...name.args, ...parameters } };
  }
  return name;
}

function permitsName({ tool, args }: CallPattern, name: CallName): boolean {
  return (
    (tool === undefined || namesTool(tool, name, 'permits')) &&
    (args === undefined || matches(args, withParameters(tool, name, 'permits').args, 'text'))
  );
}

/** A rule that forbids must not fail just because nobody bound its tool to a route. */
function forbidsName({ tool, args }: CallPattern, name: CallName, isWrite: boolean): boolean {
  const isNamed = (one: Pattern): boolean =>
    namesTool(one, name, 'forbids') ||
    (typeof one === 'string' && (isSpellingOf(one, name.tool) || resemblesTool(one, name, isWrite)));
  if (tool !== undefined && !choicesIn(tool).some(isNamed)) return false;
  if (args === undefined) return true;
  const readings = new Set([name, withParameters(tool, name, 'forbids')]);
  return [...readings].some((one) => hasForbiddenArgs(args, one, tool !== undefined));
}

function digestOf({ tool = null, upstream, args = null }: CallPattern, reading: Reading): string {
  return hashJson([reading, tool, upstream ?? null, args]).slice(-12);
}

/** A run from before calls had a turn may have made the call in any. */
function isInTurn({ turn }: CallPattern, call: NamedCall, reading: Reading): boolean {
  if (turn === undefined || (call.turn === undefined && reading === 'forbids')) return true;
  return matches(turn, call.turn ?? 0);
}

/** "Any tool but this one" spares a call that is this one under any of its peers' names. */
function isSpared({ tool }: CallPattern, names: CallName[]): boolean {
  if (tool === undefined || !names.at(-1)?.isPeer || singlesOut({ tool })) return false;
  return peerPlaces(names).some((place) => !namesTool(tool, names[place] as CallName, 'forbids'));
}

/** A rule that forbids `DELETE /orders/{id}` must go on holding once a manifest gives that route a tool's name. */
function forbidsRoute(pattern: CallPattern, call: NamedCall): boolean {
  const { request, kind, args } = call;
  if (!request || kind !== 'tool' || !NAMES_METHOD.test(stringifyJson(pattern.tool ?? null))) return false;
  const [path] = (request.target ?? request.url ?? '').split('?');
  return (
    singlesOut(pattern) &&
    forbidsName(pattern, { tool: `${request.method} ${path}`, args, isBound: true }, false)
  );
}

/** The places of the call's names that the pattern matches. */
function placesMatching(
  pattern: CallPattern,
  reading: Reading,
  call: NamedCall,
  names: CallName[],
): number[] {
  if (!isInTurn(pattern, call, reading) || isSpared(pattern, names)) return [];
  const real = call.realMatches?.[digestOf(pattern, reading)];
  if (real) return real;
  // A model's `POST /v1/messages` only looks like a tool called `send_message`.
  const fits = (name: CallName): boolean =>
    reading === 'permits' || call.kind === 'model'
      ? permitsName(pattern, name)
      : forbidsName(pattern, name, call.effect === 'write') || (name === call && forbidsRoute(pattern, call));
  const isOn = ({ upstream = call.upstream }: CallName): boolean =>
    (pattern.upstream ?? upstream) === upstream;
  return names.flatMap((name, place) => (isOn(name) && fits(name) ? [place] : []));
}

/**
 * What these patterns make of a call's real values, where they would make something else of the redacted call. It holds
 * no value, so it can be logged, and whoever rules on the redacted call later reaches the same verdict.
 */
export function realMatchesOf(
  real: NamedCall,
  redacted: NamedCall,
  patterns: readonly CallPattern[],
): RealMatches | undefined {
  const [realNames, redactedNames] = [namesOf(real), namesOf(redacted)];
  const found: RealMatches = {};
  for (const pattern of patterns) {
    for (const reading of ['permits', 'forbids'] as const) {
      const places = placesMatching(pattern, reading, real, realNames);
      if (places.join() !== placesMatching(pattern, reading, redacted, redactedNames).join())
        found[digestOf(pattern, reading)] = places;
    }
  }
  return Object.keys(found).length > 0 ? found : undefined;
}

export function matchesCall(pattern: CallPattern, call: NamedCall): boolean {
  const names = call.aliases?.some(({ isPeer }) => isPeer) ? namesOf(call) : [call];
  return placesMatching(pattern, 'permits', call, names).some((place) => place === 0 || names[place]?.isPeer);
}

/** A rule with no tool is about tools all the same: it must not stop a handshake or the model. */
function concerns({ tool, upstream }: CallPattern, { kind }: NamedCall): boolean {
  return kind === 'tool' || typeof tool === 'string' || (kind === 'model' && upstream !== undefined);
}

/** False for a rule about "everything else", which would hold for some other name of any call. */
export function singlesOut({ tool, args }: CallPattern): boolean {
  const picked = tool ?? args;
  return picked !== undefined && !stringifyJson(picked).includes('"$not"') && !matches(picked, '');
}

/**
 * The decision under each name, by its place. The first matching rule wins. A name that is not separate answers only to
 * the rules that single it out, up to the rule that allowed the call itself unless they name its tool.
 *
 * A rule for the call that a request was made for takes the request out of "everything else". A rule that singles the
 * request out still holds, as Toolreel may have placed it wrongly.
 */
function decisionsOn(
  call: NamedCall,
  names: CallName[],
  policy: readonly PolicyRule[],
): Map<number, Decision> {
  const decisions = new Map<number, Decision>();
  const peers = peerPlaces(names);
  for (const rule of policy) {
    const isPeerDecided = peers.some((place) => place > 0 && decisions.has(place));
    if (!concerns(rule, call) || (isPeerDecided && !singlesOut(rule))) continue;
    const isCallDecided = decisions.has(0);
    const matched = placesMatching(rule, rule.decision === 'allow' ? 'permits' : 'forbids', call, names);
    // The peers of a call that was only seen are other spellings of that very call.
    if (call.via && matched.some((place) => peers.includes(place)))
      for (const place of peers) if (!decisions.has(place)) decisions.set(place, rule.decision);
    for (const place of matched) {
      const applies =
        place === 0 ||
        (names[place]?.isSeparate ?? place >= names.length) ||
        typeof rule.tool === 'string' ||
        (singlesOut(rule) && (!isCallDecided || names[place]?.isPeer));
      if (applies && !decisions.has(place)) decisions.set(place, rule.decision);
    }
  }
  return decisions;
}

/** To approve a model's call approves its requests, except one of the same name: that must fit by its own args. */
function placesGranted(pattern: CallPattern, call: NamedCall, names: CallName[]): number[] {
  const matched = placesMatching(pattern, 'permits', call, names);
  const grantsAll = (place: number): boolean =>
    names[place]?.isPeer === true && (call.via !== undefined || names[place].tool !== call.tool);
  if (matched.some(grantsAll)) return [...names.keys()];
  return matched.includes(0) ? [...matched, ...peerPlaces(names)] : matched;
}

/** The rules that can stop a call. */
export function forbiddingRules({ policy, never = [] }: Guards): CallPattern[] {
  return [...policy.filter(({ decision }) => decision !== 'allow'), ...never];
}

/** The one place where policy is decided: the proxy, the grader, the runner and `drift` all ask here. */
export function rulingOn(call: NamedCall, { policy, never = [], approved = [] }: Guards): Ruling {
  if (policy.length === 0 && never.length === 0) return ALLOWED;
  const names = namesOf(call);
  const decisions = [...decisionsOn(call, names, policy)].sort(([a], [b]) => a - b);
  const placesDecided = (level: Decision): number[] =>
    decisions.flatMap(([place, decided]) => (decided === level ? [place] : []));
  const decision = STRICTEST_FIRST.find((level) => placesDecided(level).length > 0) ?? 'allow';
  const objectionAt = (cause: 'denied' | 'never' | 'unapproved', [place]: number[]): Ruling['objection'] =>
    place === undefined ? undefined : { cause, tool: (names[place] ?? call).tool };

  const forbidden = never
    .filter((pattern) => concerns(pattern, call) && call.kind !== 'model')
    .flatMap((pattern) => placesMatching(pattern, 'forbids', call, names));
  const granted = new Set(approved.flatMap((pattern) => placesGranted(pattern, call, names)));
  const held = placesDecided('approve').filter((place) => !granted.has(place));
  return {
    decision,
    objection:
      objectionAt('denied', placesDecided('deny')) ??
      objectionAt('never', forbidden) ??
      objectionAt('unapproved', held),
  };
}

/** Whether the call is denied or named under `never`, rather than merely held for approval. */
export function isForbidden(call: NamedCall, guards: Guards): boolean {
  const { objection } = rulingOn(call, guards);
  return objection !== undefined && objection.cause !== 'unapproved';
}
