import type { Upstream } from '../calls/call.js';
import { capabilitiesIn } from '../calls/mcp/eras.js';
import { isReply, messagesIn, rpcMessage, withMessages } from '../calls/mcp/messages.js';
import type { WireRequest, WireResponse } from '../calls/wire.js';
import { objectAt, objectsAt, textAt } from '../json/paths.js';
import { type Json, type JsonObject, tryParseJson, valueAt } from '../json/value.js';
import type { Manifest } from '../manifest/manifest.js';
import { manifestFromTools } from '../manifest/tools.js';
import type { Take } from '../recordings/format.js';
import { rpcValuesOf } from '../recordings/listings.js';
import { requestOf, responseOf, storeCall } from '../recordings/stored-call.js';

/** One recorded answer to an MCP `tools/list`. */
interface Page {
  position: number;
  isFirst: boolean;
  request: WireRequest;
  response: WireResponse;
  reply: JsonObject;
}

export function pagesIn(take: Take, upstream: string): Page[] {
  return take.calls.flatMap((stored, position) => {
    if (stored.upstream !== upstream) return [];
    const request = requestOf(stored);
    const asked = request.body.includes('list') ? tryParseJson(request.body.toString()) : undefined;
    const response = textAt(asked, 'method') === 'tools/list' ? responseOf(take, position) : undefined;
    const reply = response && messagesIn(response).findLast(({ value }) => isReply(value))?.value;
    if (!response || !reply || !Array.isArray(valueAt(reply, 'result', 'tools'))) return [];
    return [{ position, isFirst: !textAt(asked, 'params', 'cursor'), request, response, reply }];
  });
}

/** The tools that an MCP server listed in each take that asked, oldest first. */
export function recordedListings(takes: readonly Take[], upstream: string): Manifest[] {
  return takes.flatMap((take) => {
    const pages = pagesIn(take, upstream);
    const tools = pages.flatMap(({ reply }) => objectsAt(reply, 'result', 'tools'));
    return pages.length > 0
      ? [manifestFromTools([...new Map(tools.map((tool) => [tool.name, tool])).values()])]
      : [];
  });
}

/** The newest message that went to the server, to reach it in the same way: if possible, one with the client's capabilities. */
export function lastRequestTo(takes: readonly Take[], { name }: Upstream): WireRequest | undefined {
  const sent = takes
    .flatMap(({ calls }) => calls)
    .filter((call) => call.upstream === name && rpcValuesOf(call).length > 0);
  const call = sent.findLast((one) => rpcValuesOf(one).some(capabilitiesIn)) ?? sent.at(-1);
  return call && requestOf(call);
}

/** The take as if the server had listed these tools. They all stand on the first page, so nobody asks for another. */
export function withListing(take: Take, upstream: string, tools: Json[]): Take {
  const pages = pagesIn(take, upstream);
  const [calls, moments] = [[...take.calls], take.moments && [...take.moments]];
  for (const { position, isFirst, request, response, reply } of pages) {
    const { nextCursor: _next, ...result } = objectAt(reply, 'result');
    const listed = rpcMessage({ ...reply, result: { ...result, tools: isFirst ? tools : [] } });
    const { tool = '', overlaps } = calls[position] ?? {};
    const [call, moment] = storeCall({
      upstream,
      tool,
      overlaps,
      at: moments?.[position]?.at,
      request,
      response: withMessages(response, [listed]),
    });
    calls[position] = call;
    if (moments) moments[position] = moment;
  }
  return pages.length > 0 ? { ...take, calls, moments } : take;
}
