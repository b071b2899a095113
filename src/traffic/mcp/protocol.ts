import { textAt } from '../../base/json/paths.js';
import type { Protocol } from '../calls/call.js';
import { overrideAsMcp, patchMcpResult, refusalAsMcp } from './made-up.js';
import { readdressMcp } from './readdress.js';
import { mcpReadingsOf, mcpResultOf } from './results.js';
import { listPageAt, rpcValuesOf } from './stored.js';
import { understandMcp } from './understand.js';
import { unfold } from './unfold.js';

export const mcp: Protocol = {
  name: 'mcp',
  upstreamKind: 'mcp',
  keepsConnection: true,
  takes: { mayOwn: (stored) => rpcValuesOf(stored).length > 0, unfold, listPageAt },
  listsTools: ({ tool }) => tool === 'tools/list',
  isProbe: (tool) => tool === 'server/discover',
  readingsOf: mcpReadingsOf,
  spanAttributes: (body) => ({ 'mcp.method.name': textAt(body, 'method') }),
  understand: understandMcp,
  readdress: readdressMcp,
  resultOf: mcpResultOf,
  refuse: refusalAsMcp,
  respond: overrideAsMcp,
  patch: patchMcpResult,
};
