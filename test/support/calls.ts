import { Resolver } from '../../src/traffic/calls/resolver.js';

/** Understands requests such as `'POST /orders', { json: {} }`, as the proxy would for one upstream. */
export function resolving(tools = {}, upstream = {}) {
  const resolver = new Resolver(
    {
      name: 'api',
      kind: 'http',
      origin: 'http://api.test',
      basePath: '',
      liveInReplay: false,
      ignore: [],
      ...upstream,
    },
    tools,
  );
  const resolve = (line, { headers = {}, json = undefined, form = undefined, body = '' } = {}) => {
    const [method, target] = line.split(' ');
    const type = form ? 'application/x-www-form-urlencoded' : json && 'application/json';
    return resolver.resolve({
      method,
      target,
      headers: Object.entries({ ...(type && { 'content-type': type }), ...headers }),
      body: Buffer.from(form ?? (json ? JSON.stringify(json) : body)),
    });
  };
  return Object.assign(resolve, { resolver });
}
