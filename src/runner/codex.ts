import { asText, isObject, type Json, type JsonObject, tryParseJson, valueAt } from '../base/json/value.js';
import { TRAJECTORY_FORMAT, type TrajectoryEntry } from '../project/trajectory/entry.js';
import { commandForms, SHELL_TOOL } from '../traffic/calls/model/shell-calls.js';

// Reads the events that `codex exec --json` prints, one on each line.

export interface EventLog {
  thread: Json | undefined;
  /** The last message to the user. */
  message: string | undefined;
  calls: TrajectoryEntry[];
  /** The running total of the thread, earlier turns included. */
  usage: Json | undefined;
  fault: string | undefined;
}

type CallParts = Pick<TrajectoryEntry, 'tool' | 'args' | 'result'> & Partial<TrajectoryEntry>;

const UPSTREAM = 'codex';

export function isEventLog(stdout: string): boolean {
  return /^\s*\{\s*"type":\s*"thread\.started"/.test(stdout);
}

function partsOf(item: JsonObject): CallParts | undefined {
  const { type, command = null, aggregated_output = null, exit_code = null, query = null } = item;
  if (type === 'command_execution') {
    const others = commandForms(asText(command)).filter((form) => form !== command);
    const aliases = others.map((form) => ({ tool: SHELL_TOOL, args: { command: form }, isPeer: true }));
    return { tool: SHELL_TOOL, args: { command }, aliases, result: { output: aggregated_output, exit_code } };
  }
  if (type === 'file_change') return { tool: type, args: { changes: item.changes ?? [] }, result: null };
  if (type === 'web_search') return { tool: type, args: { query }, result: null, effect: 'read' };
  if (type !== 'mcp_tool_call') return undefined;
  return {
    upstream: asText(item.server ?? UPSTREAM),
    tool: asText(item.tool ?? type),
    args: isObject(item.arguments) ? item.arguments : {},
    result: valueAt(item.result, 'structured_content') ?? item.result ?? item.error ?? null,
  };
}

function callOf(item: JsonObject): TrajectoryEntry[] {
  const parts = partsOf(item);
  if (!parts) return [];
  const unanswered = ({ declined: 'blocked', in_progress: 'failed' } as const)[String(item.status)];
  return [
    {
      format: TRAJECTORY_FORMAT,
      seq: 0,
      upstream: UPSTREAM,
      kind: 'tool',
      effect: 'write',
      decision: 'allow',
      outcome: unanswered ?? 'live',
      status: unanswered ? null : 200,
      isError: item.status === 'failed' || undefined,
      via: 'agent',
      ...parts,
    },
  ];
}

function faultOf(events: readonly (Json | undefined)[]): string | undefined {
  const bad = events.findIndex((event) => typeof valueAt(event, 'type') !== 'string');
  if (bad !== -1) return `printed a line that is no Codex event (line ${bad + 1} of its stdout)`;
  // An `error` that the turn outlives was a reconnection.
  const ending = events.findLast((event) => /^(turn\.|error$)/.test(String(valueAt(event, 'type'))));
  if (valueAt(ending, 'type') === 'turn.completed') return undefined;
  const message = valueAt(ending, 'error', 'message') ?? valueAt(ending, 'message');
  return message ? `failed its turn: ${asText(message)}` : 'did not complete its turn';
}

export function readEventLog(stdout: string): EventLog {
  const events = stdout
    .split('\n')
    .filter((line) => line.trim())
    .map(tryParseJson);
  const lastOf = (type: string): Json | undefined =>
    events.findLast((event) => valueAt(event, 'type') === type);
  // An item is printed when it starts and again when it ends: it keeps its first place and its last state.
  const updates = events.map((event) => valueAt(event, 'item')).filter(isObject);
  const items = [...new Map(updates.map((item) => [item.id, item])).values()];
  const message = items.findLast(({ type }) => type === 'agent_message')?.text;
  return {
    thread: valueAt(lastOf('thread.started'), 'thread_id'),
    message: message === undefined ? undefined : asText(message),
    calls: items.flatMap(callOf),
    usage: valueAt(lastOf('turn.completed'), 'usage'),
    fault: faultOf(events),
  };
}
