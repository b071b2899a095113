import { objectAt, textAt } from '../../base/json/paths.js';
import { isObject, type Json, type JsonObject } from '../../base/json/value.js';
import { answered, type TrajectoryEntry } from '../../project/trajectory/entry.js';
import { legacyResult } from './eras.js';

// A server may answer a tool call with a task. The result then comes from `tasks/result`, or with the tasks extension
// inside the answer to `tasks/get`.

type Ending = Pick<TrajectoryEntry, 'result' | 'isError'>;

/** The task that a tool call was answered with. */
export function taskOf({ kind, result }: TrajectoryEntry): JsonObject | undefined {
  if (kind !== 'tool' || !isObject(result)) return undefined;
  const task = result.resultType === 'task' ? result : result.task;
  return isObject(task) && textAt(task, 'taskId') ? task : undefined;
}

function endingInStatus(task: JsonObject): Ending | undefined {
  const { status, result, error, statusMessage } = task;
  if (isObject(result))
    return { result: legacyResult(result), isError: result.isError === true || undefined };
  if (status !== 'failed' && status !== 'cancelled') return undefined;
  return {
    result: { error: error ?? { message: statusMessage ?? `the task was ${status}` } },
    isError: true,
  };
}

/** The result as the tool would have given it at once. */
function withoutTaskMark(result: Json): Json {
  if (!isObject(result)) return result;
  const { _meta, ...rest } = result;
  const { 'io.modelcontextprotocol/related-task': _task, ...meta } = objectAt(_meta);
  return Object.keys(meta).length > 0 ? { ...rest, _meta: meta } : rest;
}

/** Gives each call that was answered with a task the task's result. One whose result never came is `pending`. */
export function withTaskResults(entries: readonly TrajectoryEntry[]): TrajectoryEntry[] {
  const settled = [...entries];
  const places = new Map<string, number>();
  const end = (place: number, ending: Ending | undefined): void => {
    const { pending: _pending, ...call } = settled[place] as TrajectoryEntry;
    if (ending) settled[place] = { ...call, ...ending };
  };
  for (const [at, entry] of entries.entries()) {
    const task = taskOf(entry);
    const id = `${entry.upstream} ${textAt(task ?? entry.args, 'taskId')}`;
    if (task) {
      places.set(id, at);
      settled[at] = { ...entry, pending: true };
      end(at, endingInStatus(task));
    }
    const place = places.get(id);
    if (place === undefined || entry.kind !== 'protocol' || !answered(entry) || Number(entry.status) >= 400)
      continue;
    const { tool, result, isError } = entry;
    if (tool === 'tasks/result' && result !== null) {
      end(place, { result: withoutTaskMark(result), isError });
      // A later error says only that the task has expired.
      if (!isError) places.delete(id);
    } else if (tool.startsWith('tasks/') && settled[place]?.pending) {
      end(place, endingInStatus(objectAt(result)));
    }
  }
  return settled;
}
