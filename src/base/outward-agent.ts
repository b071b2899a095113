import { BlockList, isIP } from 'node:net';
import { EnvHttpProxyAgent } from 'undici';

/** curl, Go and Python read a bare `host:port` as an HTTP proxy. */
function withScheme(written: string | undefined): string | undefined {
  const proxy = written?.trim();
  return proxy && !proxy.includes('://') ? `http://${proxy}` : proxy;
}

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

/** Whether an address is in one of the ranges, such as `10.0.0.0/8`, of a `NO_PROXY` list. */
function isInRanges(address: string, noProxy: string): boolean {
  const ranges = new BlockList();
  for (const [, network = '', bits] of noProxy.matchAll(/([\da-f.:]+)\/(\d+)/gi))
    if (isIP(network) && Number(bits) <= (isIP(network) === 6 ? 128 : 32))
      ranges.addSubnet(network, Number(bits), familyOf(network));
  return isIP(address) !== 0 && ranges.check(address, familyOf(address));
}

/** Connects to one origin, through the proxy that `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` name for it. */
export function outwardAgent(origin: string, options: EnvHttpProxyAgent.Options): EnvHttpProxyAgent {
  const { env } = process;
  const noProxy = env.no_proxy ?? env.NO_PROXY ?? '';
  const address = new URL(origin).hostname.replace(/^\[|\]$/g, '');
  return new EnvHttpProxyAgent({
    ...options,
    httpProxy: withScheme(env.http_proxy ?? env.HTTP_PROXY),
    httpsProxy: withScheme(env.https_proxy ?? env.HTTPS_PROXY),
    noProxy: isInRanges(address, noProxy) ? '*' : noProxy,
  });
}
