import { truncatedList } from '../../base/text/figures.js';
import type { CallPattern, PolicyRule } from '../../project/config/rules.js';
import { mayHideCall } from '../../project/trajectory/entry.js';
import type { Check } from '../runs/results.js';
import type { Trial } from './check.js';

// A model reply that could not be read may hold any tool call. So a check that found no forbidden call proves nothing,
// and neither does one that missed an expected call. A forbidden call that was seen stays a failure.

/** Checks that one more call could turn from passed to failed. */
const BROKEN_BY_A_CALL = /^(never|policy|decisions|otherCalls|budget\.(calls|credits))$/;
/** Checks that one more call could turn from failed to passed. */
const MET_BY_A_CALL = /^(calls|order|saw|evidence|allowNoCalls)$/;

/** The patterns by which a check picks its calls. Undefined when it looks at all of them. */
function patternsOf(
  name: string,
  { case: { expect } }: Trial,
  policy: readonly PolicyRule[],
): readonly CallPattern[] | undefined {
  if (name === 'policy') return policy.filter(({ decision }) => decision !== 'allow');
  return name === 'never' || name === 'decisions' || name === 'calls' || name === 'saw'
    ? expect[name]
    : undefined;
}

/** Marks as `undecided` each check whose result a reply that could not be read may change. */
export function withUnreadReplies(
  checks: readonly Check[],
  trial: Trial,
  policy: readonly PolicyRule[],
  unmeasured: readonly string[],
): Check[] {
  const unread = trial.trajectory.filter((entry) => entry.unread);
  if (unread.length === 0) return [...checks];
  const hasMost = trial.case.expect.calls?.some(({ times }) => times?.max !== undefined);
  const mayBeHidden = (pattern: CallPattern): boolean => unread.some((entry) => mayHideCall(entry, pattern));
  function isInDoubt({ name, passed }: Check): boolean {
    const mayTurn = passed
      ? BROKEN_BY_A_CALL.test(name) || (name === 'calls' && hasMost)
      : MET_BY_A_CALL.test(name) || unmeasured.some((measure) => name === `budget.${measure}`);
    return Boolean(mayTurn) && (patternsOf(name, trial, policy)?.some(mayBeHidden) ?? true);
  }
  const replies = truncatedList(
    unread.map(({ seq, unread: why }) => `model call ${seq} (${why})`),
    3,
  );
  return checks.map((check) => {
    if (!isInDoubt(check)) return check;
    const doubt = `"${check.name}" cannot be decided, as a reply that may hold tool calls was not read: ${replies}`;
    const reason = check.reason ? `${doubt}. Among the calls that were seen: ${check.reason}` : doubt;
    return { ...check, passed: false, undecided: true, reason };
  });
}
