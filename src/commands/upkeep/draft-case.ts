import { canonicalJson } from '../../base/json/canonical.js';
import { objectsAt, textAt } from '../../base/json/paths.js';
import { type JsonObject, valueAt } from '../../base/json/value.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import { toolCallsIn } from '../../project/trajectory/tool-calls.js';
import { PLACEHOLDER_PREFIX } from '../../traffic/secrets/placeholder.js';
import { yamlText } from '../init/yaml-text.js';

const MAX_CALLS_LISTED = 30;
export const NO_INPUT = 'TODO: what the agent was asked';

/** What the user last said before the first model turn, in the OpenAI, Anthropic or Gemini form. */
export function inputSeenIn(trajectory: readonly TrajectoryEntry[]): string | undefined {
  const body = trajectory.find(({ kind }) => kind === 'model')?.request?.body;
  const messages = ['messages', 'input', 'contents'].flatMap((name) => objectsAt(body, name));
  const message = messages.findLast(({ role }) => role === 'user');
  const parts = ['content', 'parts'].flatMap((name) => objectsAt(message, name));
  const joined = parts.flatMap((part) => textAt(part, 'text') ?? []).join('\n');
  return textAt(body, 'input') ?? textAt(message, 'content') ?? (joined || undefined);
}

/** Ids, amounts and flags. Free text differs on every run, and a key with `$` would be read as an operator. */
function steadyArgs(args: JsonObject): JsonObject | undefined {
  const steady = Object.keys(args).filter((name) => {
    const value = valueAt(args, name);
    const isWord =
      typeof value === 'string' && /^\S{1,64}$/.test(value) && !value.includes(PLACEHOLDER_PREFIX);
    return !name.startsWith('$') && (isWord || typeof value === 'number' || typeof value === 'boolean');
  });
  return steady.length > 0 ? Object.fromEntries(steady.map((name) => [name, args[name] ?? null])) : undefined;
}

/** A case whose answer key is what the agent did, for a person to correct. */
export function draftCase(session: string, input: string, trajectory: readonly TrajectoryEntry[]): string {
  const patterns = toolCallsIn(trajectory)
    .filter(({ entry, requests }) => [entry, ...requests].every(({ outcome }) => outcome !== 'blocked'))
    .map(({ entry: { tool, args } }) => ({ tool, args: steadyArgs(args) }));
  const calls = [...new Map(patterns.map((pattern) => [canonicalJson(pattern), pattern])).values()];
  const comment = [
    `Drafted from session ${session}. "expect" lists what the agent did, not what it should have done:`,
    'move a wrong call to "never", add what is missing, and then remove the line "draft: true".',
  ];
  const isWhole = calls.length <= MAX_CALLS_LISTED;
  const expect = { calls: calls.slice(0, MAX_CALLS_LISTED), otherCalls: isWhole ? 'reads' : undefined };
  return yamlText(comment, { draft: true, input, expect, metadata: { session } });
}
