import { stringifyJson } from '../../base/json/value.js';
import type { TrajectoryEntry } from './entry.js';

export async function* trajectoryLines(entries: AsyncIterable<TrajectoryEntry>): AsyncGenerator<string> {
  for await (const entry of entries) yield `${stringifyJson(entry)}\n`;
}
