import type { Protocol } from '../calls/call.js';
import { overrideAsMcp, patchMcpResult, refusalAsMcp } from './made-up.js';
import { readdressMcp } from './readdress.js';
import { mcpResultOf } from './results.js';
import { understandMcp } from './understand.js';

export const mcp: Protocol = {
  name: 'mcp',
  understand: understandMcp,
  readdress: readdressMcp,
  resultOf: mcpResultOf,
  refuse: refusalAsMcp,
  respond: overrideAsMcp,
  patch: patchMcpResult,
};
