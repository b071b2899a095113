import { objectAt, objectsAt, textAt } from '../../../base/json/paths.js';
import type { Upstream } from '../../../traffic/calls/call.js';
import type { WireRequest } from '../../../traffic/calls/wire.js';
import { capabilitiesIn } from '../../../traffic/mcp/eras.js';
import { isReply, messagesIn, rpcMessage, withMessages } from '../../../traffic/mcp/messages.js';
import { rpcValuesOf } from '../../../traffic/mcp/stored.js';
import type { Take } from '../../../traffic/recordings/format.js';
import { listPagesIn } from '../../../traffic/recordings/listings.js';
import { requestOf, responseOf, storeCall } from '../../../traffic/recordings/stored-call.js';
import type { ListEdit } from '../tool-changes.js';

/** The newest message that went to the server, to reach it in the same way: if possible, one with the client's capabilities. */
export function lastRequestTo(takes: readonly Take[], { name }: Upstream): WireRequest | undefined {
  const sent = takes
    .flatMap(({ calls }) => calls)
    .filter((call) => call.upstream === name && rpcValuesOf(call).length > 0);
  const call = sent.findLast((one) => rpcValuesOf(one).some(capabilitiesIn)) ?? sent.at(-1);
  return call && requestOf(call);
}

/** The take with every answer to `tools/list` edited. A later list keeps the tools that only it had. */
export function withListsEdited(take: Take, upstream: string, { replace, added }: ListEdit): Take {
  const listed = listPagesIn(take)
    .get(upstream)
    ?.flatMap(({ tools }) => tools.map(({ name }) => name));
  if (!listed) return take;
  const fresh = added.filter(({ name }) => !listed.includes(String(name)));
  const [calls, moments] = [[...take.calls], take.moments && [...take.moments]];
  for (const [position, stored] of take.calls.entries()) {
    const asked = rpcValuesOf(stored).find(({ method }) => method === 'tools/list');
    const response = asked && stored.upstream === upstream ? responseOf(take, position) : undefined;
    if (!asked || !response) continue;
    const messages = messagesIn(response).map((message) => {
      const result = objectAt(message.value, 'result');
      if (!isReply(message.value) || !Array.isArray(result.tools)) return message;
      const tools = [
        ...objectsAt(result, 'tools').flatMap(replace),
        ...(textAt(asked, 'params', 'cursor') ? [] : fresh),
      ];
      return rpcMessage({ ...message.value, result: { ...result, tools } }, message.ms);
    });
    if (messages.length === 0) continue;
    const { tool = '', overlaps } = stored;
    const at = moments?.[position]?.at;
    const [call, moment] = storeCall({
      upstream,
      tool,
      overlaps,
      at,
      request: requestOf(stored),
      response: withMessages(response, messages),
    });
    calls[position] = call;
    if (moments) moments[position] = moment;
  }
  return { ...take, calls, moments };
}
