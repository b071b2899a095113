import { valueAt } from '../json/value.js';
import type { Protocol } from './call.js';

const PLAIN = {};

export const http: Protocol = {
  name: 'http',
  understand({ request, body }, upstream) {
    if (upstream.kind === 'model') return { effect: 'read', kind: 'model' };
    // A client asks for an OAuth token as often as it likes; that changes nothing the agent can see.
    const asksForToken = request.method === 'POST' && typeof valueAt(body.value, 'grant_type') === 'string';
    return asksForToken ? { effect: 'read', kind: 'protocol' } : PLAIN;
  },
};
