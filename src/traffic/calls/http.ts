import { valueAt } from '../../base/json/value.js';
import type { ParsedRequest, Protocol, Understanding } from './call.js';
import { isForInference } from './model/inference.js';

const PLAIN = {};
const MODEL_CALL: Understanding = { effect: 'read', kind: 'model' };
const OAUTH_GRANT = /^(?:client_credentials?|password|refresh_token|authorization_code|urn:.*|https?:.*)$/;

/** A research grant has a `grant_type` too. */
function asksForToken({ request, path, query, body }: ParsedRequest): boolean {
  const grant = request.method === 'POST' && (valueAt(body.value, 'grant_type') ?? query.grant_type);
  return typeof grant === 'string' && (OAUTH_GRANT.test(grant) || /token|oauth/i.test(path));
}

export const http: Protocol = {
  name: 'http',
  understand(message, upstream) {
    // A client asks for an OAuth token as often as it likes; that changes nothing the agent can see.
    const isLogin = asksForToken(message);
    const logsInToModel = isLogin && /token|oauth/i.test(message.path.slice(message.path.lastIndexOf('/')));
    if (upstream.kind === 'model' && (logsInToModel || isForInference(message, upstream))) return MODEL_CALL;
    return isLogin ? { effect: 'read', kind: 'protocol' } : PLAIN;
  },
};
