import { textAt } from '../../base/json/paths.js';
import type { Protocol, UnfoldedCall } from '../calls/call.js';
import type { StoredCall } from '../recordings/format.js';
import { overrideAsMcp, patchMcpResult, refusalAsMcp } from './made-up.js';
import { redactMirrors } from './mirrors.js';
import { readdressMcp } from './readdress.js';
import { mcpReadingsOf, mcpResultOf } from './results.js';
import { listPageAt, rpcValuesOf } from './stored.js';
import { taskOf, withTaskResults } from './tasks.js';
import { toolCallRequest } from './tool-call.js';
import { understandMcp } from './understand.js';
import { unfold } from './unfold.js';

/** A question and its answer, a chain of requests, or what came over a listening stream. */
function dependsOnOthers({ request }: StoredCall, { asides, response }: UnfoldedCall): boolean {
  const wasResumed = request.method === 'GET' && request.headers?.['last-event-id'] !== undefined;
  return asides.length > 0 || wasResumed || mcpResultOf(response).isInterim === true;
}

export const mcp: Protocol = {
  name: 'mcp',
  upstreamKind: 'mcp',
  keepsConnection: true,
  takes: { mayOwn: (stored) => rpcValuesOf(stored).length > 0, unfold, dependsOnOthers, listPageAt },
  listsTools: ({ tool }) => tool === 'tools/list',
  readsData: (tool) => tool === 'resources/read' || tool === 'prompts/get',
  isProbe: (tool) => tool === 'server/discover',
  readingsOf: mcpReadingsOf,
  spanAttributes: (body) => ({ 'mcp.method.name': textAt(body, 'method') }),
  redactMirrors,
  understand: understandMcp,
  requestFor: toolCallRequest,
  readdress: readdressMcp,
  resultOf: mcpResultOf,
  handles: { isHandle: (entry) => taskOf(entry) !== undefined, withResults: withTaskResults },
  refuse: refusalAsMcp,
  respond: overrideAsMcp,
  patch: patchMcpResult,
};
