import { EventEmitter } from 'node:events';
import { codeOf, messageOf } from '../../base/errors.js';
import type { WireResponse } from '../../traffic/calls/wire.js';
import { holdsPlaceholder } from '../../traffic/secrets/placeholder.js';
import type { Ending, Exchange } from '../exchange.js';
import { type Captured, capture, type StreamSink } from '../live/capture.js';
import type { LiveResponse } from '../live/dispatcher.js';

/** A client often leaves at a stream's last event, a moment before the API ends it. */
const STREAM_END_GRACE_MS = 500;
const NEVER_SENT =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|UND_ERR_CONNECT_TIMEOUT|UND_ERR_INVALID_ARG)$|CERT|TLS|SSL|UNABLE_TO/;

function describe(error: unknown): string {
  const code = codeOf(error) ?? '';
  const hint = /CERT|UNABLE_TO/.test(code)
    ? '; for a private CA, pass --ca FILE or set "ca:" on the upstream'
    : '';
  return `${messageOf(error) || code}${hint}`;
}

/** One call at the live API, from sending it to its last byte. */
class LiveCall implements StreamSink {
  private readonly signal = new EventEmitter();
  private response: LiveResponse | undefined;
  private cancelled = false;
  private progress: Promise<void> | undefined;
  /** Calls that arrive after a stream's last event did not overlap it. */
  private lastEventAfter = 0;
  isStream = false;

  constructor(private readonly exchange: Exchange) {}

  cancel(): void {
    this.cancelled = true;
    this.signal.emit('abort');
    this.response?.body.destroy(new Error('the session ended'));
  }

  begin(head: WireResponse): void {
    const { exchange } = this;
    this.isStream = true;
    this.lastEventAfter = exchange.session.arrived;
    this.progress = exchange.logProgress({ outcome: 'live', given: this.redacted(head), inDoubt: true });
    this.progress.catch(() => this.cancel());
    exchange.client.begin(head);
    exchange.client.onGone(() => setTimeout(() => this.cancel(), STREAM_END_GRACE_MS).unref());
  }

  write(piece: Buffer): void {
    this.lastEventAfter = this.exchange.session.arrived;
    this.exchange.client.write(piece);
  }

  private redacted(response: WireResponse): WireResponse {
    const { session, call } = this.exchange;
    return session.redactor.response(call, response, call.tool === 'tools/list');
  }

  private failure(error: unknown): { message: string; ending: Ending } {
    const { session, upstream } = this.exchange;
    const cause = this.cancelled ? 'the session ended first' : describe(error);
    const message = session.redactor.scrub(
      `Toolreel got no whole answer from the upstream "${upstream.name}": ${cause}`,
    );
    return {
      message,
      ending: { outcome: 'failed', error: message, inDoubt: !NEVER_SENT.test(codeOf(error) ?? '') },
    };
  }

  async run(): Promise<void> {
    const { exchange } = this;
    const { client, upstream, raw, session } = exchange;
    let captured: Captured;
    try {
      if (!client.transport) throw new Error('this process only replays');
      this.response = await client.transport(upstream, raw, this.signal);
      const limitBytes = session.setup.project.config.limits.bodyMb * 2 ** 20;
      const sink = exchange.override?.patch === undefined ? this : undefined;
      captured = await capture(this.response, {
        method: raw.method,
        limitBytes,
        elapsed: exchange.elapsed,
        sink,
        // Replay must tell whether an MCP notification came just before a call or just after it.
        marksPerMs: exchange.call.protocol.name === 'mcp' ? 100 : 1,
      });
      if (captured.error && !captured.streamed) throw captured.error;
    } catch (error) {
      const { message, ending } = this.failure(error);
      return exchange.refuse({ status: 502, outcome: 'failed', message }, ending);
    }
    if (captured.streamed) return this.endStream(captured);

    const response = this.redacted(captured.response);
    await exchange.log({ outcome: 'live', response, given: exchange.patch(response) });
    client.send(exchange.patch(captured.response) ?? captured.response);
  }

  private async endStream({ response: whole, error }: Captured): Promise<void> {
    const { exchange } = this;
    await this.progress;
    const response = this.redacted(whole);
    if (!error) await exchange.log({ outcome: 'live', response, answeredAfter: this.lastEventAfter });
    else if (this.cancelled)
      await exchange.log({ outcome: 'live', response: { ...response, unfinished: true } });
    else await exchange.log({ ...this.failure(error).ending, given: response });
    if (error) exchange.client.reset();
    else exchange.client.end();
  }
}

export async function goLive(exchange: Exchange): Promise<void> {
  const { call, session, upstream, raw } = exchange;
  // A live model reads replayed tool results, placeholders and all. A tool API must never get one.
  if (upstream.kind !== 'model' && holdsPlaceholder(raw)) {
    const message =
      'This request holds a placeholder from a recording in place of a real value, so Toolreel did not send it.';
    return exchange.refuse({ status: 424, outcome: 'failed', message });
  }
  if (call.effect === 'write') {
    session.hasWrittenLive = true;
    await exchange.logProgress({
      outcome: 'failed',
      error: 'Toolreel stopped before the answer came.',
      inDoubt: true,
    });
  }
  const live = new LiveCall(exchange);
  const withdraw = session.cancelOnClose(live);
  try {
    await live.run();
  } finally {
    withdraw();
  }
}
