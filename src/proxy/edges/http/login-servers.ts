import type { Json } from '../../../base/json/value.js';
import { isObject, stringifyJson, tryParseJson } from '../../../base/json/value.js';
import type { Upstream } from '../../../traffic/calls/call.js';
import type { OriginSwap } from '../../../traffic/calls/origins.js';
import type { WireResponse } from '../../../traffic/calls/wire.js';
import { withoutChecksums } from '../../../traffic/calls/wire.js';

const MOUNT = /^\/_origin\/(https?)\/([^/?]+)(.*)$/s;
/** OAuth puts `/.well-known/…` between an origin and its path, and so ahead of the prefixes that the proxy added. */
const WELL_KNOWN_FIRST = /^(\/\.well-known\/[^/?]+)((?:\/_session\/[^/?]*)?(?:\/_origin\/https?\/[^/?]+)?)/;
const NAMES_SERVER = /^(?:authorization_servers|issuer|jwks_uri|\w+_endpoint)$/;
const ORIGIN = /^https?:\/\/[^/?#]+/i;

export function withPrefixesFirst(line: string): string {
  return line.startsWith('/.') ? line.replace(WELL_KNOWN_FIRST, '$2$1') : line;
}

/** The real place of a target under `/_origin/`. */
export function unmounted(target: string): { origin: string; target: string } | undefined {
  const [, scheme, host, rest = ''] = MOUNT.exec(target) ?? [];
  return host
    ? { origin: `${scheme}://${host}`, target: rest.startsWith('/') ? rest : `/${rest}` }
    : undefined;
}

/**
 * Keeps an OAuth login on the proxy. An upstream's metadata names `https://auth.example/token`, on a server that is no
 * upstream. The client is told `/_origin/https/auth.example/token` on the upstream's own listener, and its requests there
 * are recorded and replayed with the upstream's. Only a server that an upstream has named can be reached in this way.
 */
export class LoginServers {
  private readonly origins = new Set<string>();
  /** Where a challenge said that the metadata is. */
  private readonly metadataPaths = new Set<string>();

  constructor(private readonly isUpstream: (origin: string) => boolean) {}

  has(origin: string): boolean {
    return this.origins.has(origin);
  }

  asksForMetadata(target: string): boolean {
    return target.includes('/.well-known/') || this.metadataPaths.has(target);
  }

  /** The URL under the upstream's origin, which the usual swap then turns into the proxy's. */
  private mounted(url: string, upstream: Upstream): string {
    const [written] = ORIGIN.exec(url) ?? [];
    if (!written || !URL.canParse(written)) return url;
    const { origin, protocol, host } = new URL(written);
    if (this.isUpstream(origin)) return url;
    this.origins.add(origin);
    return `${upstream.origin}/_origin/${protocol.slice(0, -1)}/${host}${url.slice(written.length)}`;
  }

  inMetadata(answer: WireResponse, upstream: Upstream): WireResponse {
    const metadata = tryParseJson(answer.body.toString());
    if (!isObject(metadata) || !(metadata.authorization_servers || metadata.token_endpoint)) return answer;
    const mount = (value: Json): Json => {
      if (Array.isArray(value)) return value.map(mount);
      return typeof value === 'string' ? this.mounted(value, upstream) : value;
    };
    const fields = Object.entries(metadata).map(([name, value]) => [
      name,
      NAMES_SERVER.test(name) ? mount(value) : value,
    ]);
    const text = stringifyJson(Object.fromEntries(fields));
    if (text === stringifyJson(metadata)) return answer;
    return { ...answer, headers: withoutChecksums(answer.headers), body: Buffer.from(text) };
  }

  inChallenge(challenge: string, upstream: Upstream): string {
    return challenge.replace(/(?<=\bresource_metadata="?)http[^",\s]+/i, (url) => {
      const mounted = this.mounted(url, upstream);
      this.metadataPaths.add(mounted.replace(ORIGIN, ''));
      return mounted;
    });
  }

  /** `from` is the login server that answered, if one did. A client compares `iss` with the issuer that it was told. */
  inRedirect(location: string, from: string | undefined, upstream: Upstream, outward: OriginSwap): string {
    const ifNamed = (url: string): string =>
      this.has(ORIGIN.exec(url)?.[0].toLowerCase() ?? '') ? this.mounted(url, upstream) : url;
    const absolute =
      from && location.startsWith('/') && URL.canParse(location, from)
        ? new URL(location, from).href
        : location;
    return ifNamed(absolute).replace(/(?<=[?&]iss=)[^&#]+/, (written) => {
      const issuer = new URLSearchParams(`iss=${written}`).get('iss') ?? '';
      const told = outward.text(ifNamed(issuer));
      return told === issuer ? written : encodeURIComponent(told);
    });
  }
}
