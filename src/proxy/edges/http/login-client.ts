import type { Upstream } from '../../../traffic/calls/call.js';
import type { Header, WireResponse } from '../../../traffic/calls/wire.js';
import { isNamed, mediaTypeOf } from '../../../traffic/calls/wire.js';
import type { Client } from '../client.js';
import type { Rewriting } from './http-client.js';
import { unmounted } from './login-servers.js';

/** Passes answers on with the login servers that they name led through the proxy. */
export class LoginClient implements Client {
  /** Metadata that comes as a stream is held until it is whole. */
  private held: { head: WireResponse; pieces: Buffer[] } | undefined;

  constructor(
    private readonly client: Client,
    private readonly rewriting: Rewriting,
    private readonly upstream: Upstream,
    private readonly target: string,
  ) {}

  private withHeadersLed(answer: WireResponse): WireResponse {
    if (answer.status < 300) return answer;
    const { loginServers, outward } = this.rewriting;
    const headers = answer.headers.map((header): Header => {
      const [name, value] = header;
      if (isNamed(header, 'www-authenticate')) return [name, loginServers.inChallenge(value, this.upstream)];
      if (!isNamed(header, 'location')) return header;
      return [name, loginServers.inRedirect(value, unmounted(this.target)?.origin, this.upstream, outward)];
    });
    return { ...answer, headers };
  }

  send(answer: WireResponse): void {
    const { loginServers } = this.rewriting;
    const isMetadata = loginServers.asksForMetadata(this.target);
    this.client.send(
      this.withHeadersLed(isMetadata ? loginServers.inMetadata(answer, this.upstream) : answer),
    );
  }

  begin(head: WireResponse): void {
    const mayBeMetadata = this.rewriting.loginServers.asksForMetadata(this.target);
    if (mayBeMetadata && mediaTypeOf(head.headers) !== 'text/event-stream') this.held = { head, pieces: [] };
    else this.client.begin(this.withHeadersLed(head));
  }

  write(piece: Buffer): void {
    if (this.held) this.held.pieces.push(piece);
    else this.client.write(piece);
  }

  end(headers?: WireResponse['headers']): void {
    if (this.held) this.send({ ...this.held.head, body: Buffer.concat(this.held.pieces) });
    else this.client.end(headers);
  }

  reset(): void {
    this.client.reset();
  }

  onGone(listener: () => void): void {
    this.client.onGone(listener);
  }
}
