import type { Protocol } from '../call.js';
import { patch, refuse, respond } from './made-up.js';
import { readdress } from './readdress.js';
import { resultOf } from './results.js';
import { understand } from './understand.js';

export const mcp: Protocol = { name: 'mcp', understand, readdress, resultOf, refuse, respond, patch };
