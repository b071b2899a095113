import { valueAt } from '../../base/json/value.js';
import type { Call, Protocol } from './call.js';
import type { Header } from './wire.js';
import { isNamed } from './wire.js';

const METADATA_PATH = /\/\.well-known\/(?:oauth-[\w-]+|openid-configuration)(?:\/|$)/;
const AUTHORIZE_PATH = /\/(?:authori[sz]e|authorization|auth)\/?$/i;
const STATE = /(?<=[?&]state=)[^&#]*/;

/** A client may ask for such a token at any time. Any other grant is used up by asking, as a refresh token is. */
export function asksForOwnToken({ kind, body }: Call): boolean {
  return kind === 'protocol' && valueAt(body.value, 'grant_type') === 'client_credentials';
}

/** The steps of an OAuth login that come before the token request. */
export const oauth: Protocol = {
  name: 'oauth',
  understand({ request, path, query }) {
    if (request.method !== 'GET') return undefined;
    if (METADATA_PATH.test(path)) return { effect: 'read', kind: 'protocol' };
    if (query.response_type !== 'code' || !query.client_id || !AUTHORIZE_PATH.test(path)) return undefined;
    // OAuth has a client make these up anew for each login.
    const { state: _state, code_challenge: _challenge, nonce: _nonce, ...asked } = query;
    return { effect: 'read', kind: 'protocol', keyed: { query: asked } };
  },
  readdress(response, _recorded, call) {
    const [state] = STATE.exec(call.request.target) ?? [];
    if (state === undefined) return response;
    const headers = response.headers.map(
      (header): Header =>
        isNamed(header, 'location') ? [header[0], header[1].replace(STATE, () => state)] : header,
    );
    return { ...response, headers };
  },
};
