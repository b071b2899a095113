import { isObject } from '../../base/json/value.js';
import type { ExpectedCall } from '../../project/config/case.js';
import type { Case } from '../../project/config/cases.js';
import { argsChecker } from '../../project/manifest/check-args.js';
import type { Manifest } from '../../project/manifest/manifest.js';
import { isPlainValue } from '../../project/rules/matcher.js';
import { matchesCall } from '../../project/rules/policy.js';
import type { Call, Upstream } from '../../traffic/calls/call.js';
import { Overrides } from '../../traffic/calls/overrides.js';
import type { RequestBuilder } from './requests.js';

const checkers = new WeakMap<Manifest, ReturnType<typeof argsChecker>>();

interface KeyContext {
  upstreams: readonly Upstream[];
  builder: RequestBuilder;
  /** The calls of the case's takes that the API accepted. */
  made: readonly Call[];
}

/** The call itself, or why the key does not spell it out. */
function spelledOut(
  { tool, upstream: named, args = {} }: ExpectedCall,
  { upstreams, builder }: KeyContext,
): Call | string {
  if (typeof tool !== 'string' || !isObject(args) || !isPlainValue(args))
    return 'the key gives a pattern, not values';
  const candidates = upstreams.filter(({ name }) => name === (named ?? name));
  const upstream =
    candidates.find(({ name }) => builder.hasExample({ upstream: name, tool })) ??
    candidates.find(({ manifest }) => manifest?.tools.some(({ name }) => name === tool)) ??
    (candidates.length === 1 ? candidates[0] : undefined);
  if (!upstream) return 'the key does not say which upstream has this tool';
  const { manifest } = upstream;
  if (manifest && !checkers.has(manifest)) checkers.set(manifest, argsChecker(manifest));
  const [fault] = (manifest && checkers.get(manifest)?.(tool, args)) ?? [];
  if (fault) return `its schema refuses the key's args: ${fault}`;
  return (
    builder.build({ upstream: upstream.name, tool, args }) ??
    'no take, binding or manifest shows how it is sent'
  );
}

/** The calls under `expect.calls`, in their order. A take's own call stands for a pattern that it matches. */
export function keyCallsOf(
  one: Case,
  context: KeyContext,
  skip: (tool: string, reason: string) => void,
): Call[] {
  const unused = [...context.made];
  // A call that the case answers itself never reaches the API.
  const overrides = new Overrides(
    one.overrides.filter(({ respond, reset, times }) => (respond || reset) && !times),
  );
  return (one.expect.calls ?? []).flatMap((expected) =>
    Array.from({ length: expected.times?.min ?? 1 }, () => {
      const at = unused.findIndex((call) => matchesCall(expected, call));
      const call = at === -1 ? spelledOut(expected, context) : (unused.splice(at, 1)[0] as Call);
      if (typeof call !== 'string') return overrides.take(call) ? [] : [call];
      skip(typeof expected.tool === 'string' ? expected.tool : 'a call of the key', call);
      return [];
    }).flat(),
  );
}
