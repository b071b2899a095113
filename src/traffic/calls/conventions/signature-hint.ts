import type { Call, Upstream } from '../call.js';
import { headerValue, type WireResponse } from '../wire.js';
import { SIGNATURE_REFUSED } from './known.js';

/** What to do, if the API refused a signature that was made for the proxy's address. */
export function signatureHint(
  { request }: Call,
  upstream: Upstream,
  response: WireResponse,
): string | undefined {
  if (response.status < 400 || response.status > 403 || !upstream.origin) return undefined;
  const isByBaseUrl = headerValue(request.headers, 'host') !== new URL(upstream.origin).host;
  if (!isByBaseUrl || !SIGNATURE_REFUSED.test(response.body.toString())) return undefined;
  return (
    `"${upstream.name}" refused a request's signature: the client signed the proxy's address, not the API's.\n` +
    `Let the client call ${upstream.origin} itself, and run Toolreel with --intercept.`
  );
}
