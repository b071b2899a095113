import { isObject, itemJson, type Json, type JsonObject, noteRepeated } from '../../base/json/value.js';
import type { TrajectoryEntry } from './entry.js';

/** Keeps a trajectory small in memory: a message that a model is sent at each turn is one value in all its entries. */
export class RepeatedItems {
  private readonly known = new Map<string, Json>();

  private readonly shared = (item: Json): Json => {
    const text = itemJson(item);
    if (!this.known.has(text)) {
      noteRepeated(item);
      this.known.set(text, item);
    }
    return this.known.get(text) as Json;
  };

  private sharedFields(fields: JsonObject): JsonObject {
    return Object.fromEntries(
      Object.entries(fields).map(([name, value]) => [
        name,
        Array.isArray(value) ? value.map(this.shared) : this.shared(value),
      ]),
    );
  }

  /** An equal entry. */
  shareIn<Entry extends TrajectoryEntry>(entry: Entry): Entry {
    const { kind, args, request } = entry;
    if (kind !== 'model') return entry;
    const shared = { ...entry, args: this.sharedFields(args) };
    if (!request || !isObject(request.body)) return shared;
    const body = request.body === args ? shared.args : this.sharedFields(request.body);
    return { ...shared, request: { ...request, body } };
  }
}
