// Runs inside the agent's Node process. Node 20 ignores the proxy variables, so `fetch` and `node:http` are led to
// the forward proxy here.
import http from 'node:http';
import https from 'node:https';
import { connect, isIPv6, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import type { Dispatcher } from 'undici';

type Options = http.ClientRequestArgs & { socket?: Socket };
type Connected = (error: Error | null, socket?: Socket) => void;

function routeFetch(proxy: URL): void {
  let agent: Promise<Dispatcher> | undefined;
  const dispatcher = {
    dispatch(...call: Parameters<Dispatcher['dispatch']>): boolean {
      // Loaded on first use: every Node process under the agent runs this file.
      agent ??= import('undici').then((undici) => new undici.default.ProxyAgent(proxy.href));
      void agent.then((ready) => ready.dispatch(...call));
      return true;
    },
  };
  for (const version of [1, 2])
    Reflect.set(globalThis, Symbol.for(`undici.globalDispatcher.${version}`), dispatcher);
}

/** On the prototype, because SDKs such as AWS's make agents of their own. */
function routeAgents(proxy: URL, { prototype }: typeof http.Agent, secure: boolean): void {
  const direct = prototype.createConnection;
  const proxyAddress = { host: proxy.hostname.replace(/^\[|\]$/g, ''), port: Number(proxy.port) };

  function throughProxy(this: http.Agent, options: Options, connected: Connected): unknown {
    const host = options.host ?? 'localhost';
    const isProxy = host === proxyAddress.host && Number(options.port) === proxyAddress.port;
    if (isProxy || options.socketPath || options.socket)
      return Reflect.apply(direct, this, [options, connected]);
    const path = `${isIPv6(host) ? `[${host}]` : host}:${options.port}`;
    http
      .request({ method: 'CONNECT', path, createConnection: () => connect(proxyAddress) })
      .once('connect', (_response, socket) =>
        connected(null, secure ? connectTls({ ...(options as object), socket }) : socket),
      )
      .once('error', connected)
      .end();
    return undefined;
  }
  Reflect.set(prototype, 'createConnection', throughProxy);
}

if (process.env.TOOLREEL_PROXY) {
  const proxy = new URL(process.env.TOOLREEL_PROXY);
  routeFetch(proxy);
  routeAgents(proxy, http.Agent, false);
  routeAgents(proxy, https.Agent, true);
}
