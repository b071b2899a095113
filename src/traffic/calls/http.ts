import { valueAt } from '../../base/json/value.js';
import type { ParsedRequest, Protocol } from './call.js';

const PLAIN = {};
const OAUTH_GRANT = /^(?:client_credentials?|password|refresh_token|authorization_code|urn:.*|https?:.*)$/;

/** A research grant has a `grant_type` too. */
function asksForToken({ request, path, query, body }: ParsedRequest): boolean {
  const grant = request.method === 'POST' && (valueAt(body.value, 'grant_type') ?? query.grant_type);
  return typeof grant === 'string' && (OAUTH_GRANT.test(grant) || /token|oauth/i.test(path));
}

export const http: Protocol = {
  name: 'http',
  understand(message, upstream) {
    if (upstream.kind === 'model') return { effect: 'read', kind: 'model' };
    // A client asks for an OAuth token as often as it likes; that changes nothing the agent can see.
    return asksForToken(message) ? { effect: 'read', kind: 'protocol' } : PLAIN;
  },
};
