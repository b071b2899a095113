import { PassThrough } from 'node:stream';
import type { Resolver } from '../../traffic/calls/resolver.js';
import type { WireResponse } from '../../traffic/calls/wire.js';
import type { Transport } from '../live/dispatcher.js';
import { handleCall } from '../pipeline.js';
import type { ProxySession } from '../session/session.js';

/** The edge for calls that Toolreel makes itself. To its user it is a way out, which leads through the pipeline. */
export function throughSession(session: ProxySession, transport: Transport | undefined): Transport {
  return (upstream, request, cancel) =>
    new Promise((resolve, reject) => {
      const body = new PassThrough();
      const begin = ({ status, headers }: WireResponse): void => resolve({ status, headers, body });
      const breakOff = (): void => {
        reject(new Error('the answer broke off'));
        body.destroy();
      };
      cancel?.once('abort', breakOff);
      const resolver = session.plan.resolvers.get(upstream.name) as Resolver;
      void handleCall(
        session,
        { resolver, request, transport },
        {
          send(response) {
            begin(response);
            body.end(response.body);
          },
          begin,
          write: (piece) => void body.write(piece),
          end: () => void body.end(),
          reset: breakOff,
          onGone: (listener) => void cancel?.once('abort', listener),
        },
      );
    });
}
