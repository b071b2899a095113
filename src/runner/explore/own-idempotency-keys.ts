import { randomUUID } from 'node:crypto';
import { leavesOf } from '../../base/json/leaves.js';
import { entryOf } from '../../base/map-entry.js';
import type { Call } from '../../traffic/calls/call.js';
import { isIdempotencyHeader } from '../../traffic/calls/headers.js';
import { isIdempotencyField } from '../../traffic/calls/idempotency.js';
import type { Header, WireRequest } from '../../traffic/calls/wire.js';
import { PLACEHOLDER_PREFIX } from '../../traffic/secrets/placeholder.js';
import { editRequest } from '../../traffic/values/messages.js';

/** The idempotency keys of one visit. An API that remembers a recorded key would repeat its old answer, and not write. */
export class OwnIdempotencyKeys {
  private readonly inHeaders = new Map<string, string>();
  private readonly inFields = new Map<string, string>();

  /** A field may count in the match key, so `logAs` must see to it that the log has the recorded key for the new one. */
  constructor(private readonly logAs: (own: string, recorded: string) => void) {}

  private noteFieldsOf({ args }: Call): void {
    for (const { path, value } of leavesOf(args)) {
      const isKey = typeof value === 'string' && value !== '' && isIdempotencyField(String(path.at(-1)));
      if (!isKey || this.inFields.has(value) || value.includes(PLACEHOLDER_PREFIX)) continue;
      const own = randomUUID();
      this.inFields.set(value, own);
      this.logAs(own, value);
    }
  }

  /** The call's request with this visit's keys. A read that looks a write up by its key gets the same one. */
  requestOf(call: Call): WireRequest {
    if (call.effect === 'write') this.noteFieldsOf(call);
    const ownOf = (recorded: string): string => this.inFields.get(recorded) ?? recorded;
    const request =
      this.inFields.size === 0
        ? call.request
        : editRequest(call.request, ({ name, value, form }) => {
            if (form === 'text' && isIdempotencyField(name)) return ownOf(value);
            // GraphQL may have the key inside its query, or in a variable of any name.
            if (form !== 'text' || call.protocol.name !== 'graphql') return undefined;
            return name === 'query' ? value.replace(/(?<=idempoten\w+\s*:\s*")[^"]+/gi, ownOf) : ownOf(value);
          });
    const headers = call.request.headers.map(
      ([name, value]): Header => [
        name,
        isIdempotencyHeader(name)
          ? (this.inFields.get(value) ?? entryOf(this.inHeaders, value, randomUUID))
          : value,
      ],
    );
    return { ...request, headers };
  }
}
