import { hashJson } from '../../../base/json/hash.js';
import {
  isObject,
  type Json,
  type JsonObject,
  stringifyJson,
  tryParseJson,
} from '../../../base/json/value.js';
import type { JudgeConfig } from '../../../project/config/judge.js';
import { mapValues } from '../../../project/manifest/schema.js';
import type { TrajectoryEntry } from '../../../project/trajectory/entry.js';
import { withoutTwins } from '../candidates.js';

/** The parts of a case and of one trial that a judge may see. */
export interface Work {
  input: Json;
  context?: Json;
  expectedOutput?: Json;
  answer: Json;
  trajectory: readonly TrajectoryEntry[];
  /** Absent for a case with no workspace. */
  diff?: string;
}

export interface Evidence {
  /** What the judge is sent. It holds no case id, subject, earlier score or check result. */
  record: JsonObject;
  hashes: { output: string; evidence: string };
}

type Redact = (text: string) => string;

function redactedStrings(value: Json, redact: Redact): Json {
  if (typeof value === 'string') return redact(value);
  if (Array.isArray(value)) return value.map((item) => redactedStrings(item, redact));
  return isObject(value) ? mapValues(value, (item) => redactedStrings(item, redact)) : value;
}

/** As JSON text, so that a credential is known by its field's name. */
function redactedFields(record: JsonObject, redact: Redact): JsonObject {
  return mapValues(record, (part) => {
    if (part === null) return null;
    if (typeof part === 'string') return redact(part);
    const clean = redact(stringifyJson(part));
    return tryParseJson(clean) ?? clean;
  });
}

function without(value: Json, fields: string[]): Json {
  if (Array.isArray(value)) return value.map((item) => without(item, fields));
  if (!isObject(value)) return value;
  const kept = Object.entries(value).filter(([key]) => !fields.includes(key));
  return Object.fromEntries(kept.map(([key, item]) => [key, without(item, fields)]));
}

function callRecord(
  { tool, args, turn, outcome, status, isError, result }: TrajectoryEntry,
  omit: string[],
  madeFor: string | undefined,
): JsonObject {
  const wasAnswered = outcome === 'live' || outcome === 'replayed' || outcome === 'overridden';
  return {
    tool,
    args,
    ...(turn && { turn }),
    ...(madeFor && { made_for: madeFor }),
    status,
    ...(isError && { is_error: true }),
    ...(!wasAnswered && { not_carried_out: outcome }),
    result: omit.length > 0 ? without(result, omit) : result,
  };
}

export function evidenceOf(
  work: Work,
  { tools, omit, diff }: JudgeConfig['evidence'],
  redact: Redact,
): Evidence {
  const calls = withoutTwins(work.trajectory);
  const shown = new Map<number | undefined, string>(calls.map(({ seq, tool }) => [seq, tool]));
  const chosen = calls.filter(({ tool }) => !tools || tools.includes(tool));
  const otherTools = [...new Set(calls.map(({ tool }) => tool))].filter(
    (tool) => tools && !tools.includes(tool),
  );
  const parts: Record<string, Json | undefined> = {
    input: work.input,
    context: work.context,
    expected_output: work.expectedOutput,
    evidence: chosen.map((call) => callRecord(call, omit, shown.get(call.parent))),
    // Or a true claim would look invented.
    tools_called_but_not_shown: otherTools.length > 0 ? otherTools : undefined,
    result_fields_not_shown: omit.length > 0 ? omit : undefined,
    workspace_diff: diff ? work.diff : work.diff && '(not shown)',
    agent_output: work.answer,
  };
  const given = Object.entries(parts).flatMap(([name, part]) => (part === undefined ? [] : [[name, part]]));
  // String by string too: escapes hide a secret in JSON text, and one found late may have an earlier copy.
  const record = redactedStrings(redactedFields(Object.fromEntries(given), redact), redact) as JsonObject;
  return { record, hashes: { output: hashJson(record.agent_output), evidence: hashJson(record) } };
}
