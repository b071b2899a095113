import { EventEmitter } from 'node:events';
import type { Readable } from 'node:stream';
import { codeOf, messageOf } from '../../base/errors.js';
import { withResolvers } from '../../base/promise.js';
import { signatureHint } from '../../traffic/calls/conventions/signature-hint.js';
import type { WireResponse } from '../../traffic/calls/wire.js';
import { holdsPlaceholder } from '../../traffic/secrets/placeholder.js';
import { type Captured, capture, type StreamSink } from '../live/capture.js';
import type { LiveResponse } from '../live/dispatcher.js';
import type { OpenWork } from '../session/in-flight.js';
import { refusalOf } from './refusal.js';
import type { Answer, AnswerFacts, LiveSource, Outbound, PendingCall, StreamStep } from './source.js';
import { patchedFor, stepQueue } from './source.js';

/** A client often leaves at a stream's last event, a moment before the API ends it. */
const STREAM_END_GRACE_MS = 500;
/** Replay must tell whether what a server said of its own accord came just before a call or just after it. */
const FINE_MARKS_PER_MS = 100;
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
class LiveCall implements StreamSink, OpenWork {
  private readonly signal = new EventEmitter();
  /** It settles with the whole answer, or as soon as a stream begins. */
  private readonly answer = withResolvers<Answer>();
  private response: LiveResponse | undefined;
  private steps: Readable | undefined;
  private lastHeaders: WireResponse['headers'] | undefined;
  private cancelled = false;
  /** Calls that arrive after a stream's last event did not overlap it. */
  private lastEventAfter = 0;

  constructor(
    private readonly pending: PendingCall,
    private readonly outbound: Outbound,
  ) {}

  get isStream(): boolean {
    return this.steps !== undefined;
  }

  cancel(): void {
    this.cancelled = true;
    this.signal.emit('abort');
    this.response?.body.destroy(new Error('the session ended'));
  }

  begin(head: WireResponse): void {
    this.steps = stepQueue();
    this.lastEventAfter = this.pending.session.arrived;
    this.pending.onGone(() => setTimeout(() => this.cancel(), STREAM_END_GRACE_MS).unref());
    const facts: AnswerFacts = { outcome: 'live', given: this.redacted(head), inDoubt: true, isOpen: true };
    this.answer.resolve({ facts, reply: head, stream: this.steps, lastHeaders: () => this.lastHeaders });
  }

  write(piece: Buffer): void {
    this.lastEventAfter = this.pending.session.arrived;
    this.steps?.push(piece);
  }

  private redacted(response: WireResponse): WireResponse {
    const { session, call } = this.pending;
    const redacted = session.redactor.response(call, response, call.protocol.listsTools?.(call));
    if (redacted.dropped && session.plan.target)
      session.tally.findings.add(
        `The answer to ${call.tool} was not recorded, and will miss in replay: ${redacted.dropped}.`,
      );
    return redacted;
  }

  private failure(error: unknown): AnswerFacts & { error: string } {
    const { session, upstream } = this.pending;
    const cause = this.cancelled ? 'the session ended first' : describe(error);
    const message = `Toolreel got no whole answer from the upstream "${upstream.name}": ${cause}`;
    return {
      outcome: 'failed',
      error: session.redactor.scrub(message),
      inDoubt: !NEVER_SENT.test(codeOf(error) ?? ''),
    };
  }

  start(): Promise<Answer> {
    const withdraw = this.pending.cancelOnClose(this);
    this.run()
      .catch((error: Error) => (this.steps ? this.steps.destroy(error) : this.answer.reject(error)))
      .finally(withdraw);
    return this.answer.promise;
  }

  private async fetch(): Promise<Captured> {
    const { pending } = this;
    const { request, transport } = this.outbound;
    if (!transport) throw new Error('this process only replays');
    this.response = await transport(pending.upstream, request, this.signal);
    const captured = await capture(this.response, {
      method: request.method,
      limitBytes: pending.session.plan.project.config.limits.bodyMb * 2 ** 20,
      elapsed: () => pending.elapsed(),
      sink: pending.override?.patch === undefined ? this : undefined,
      marksPerMs: pending.call.protocol.keepsConnection ? FINE_MARKS_PER_MS : 1,
    });
    if (captured.error && !captured.streamed) throw captured.error;
    return captured;
  }

  private async run(): Promise<void> {
    const { pending } = this;
    let captured: Captured;
    try {
      captured = await this.fetch();
    } catch (error) {
      const facts = this.failure(error);
      return this.answer.resolve(
        refusalOf(pending.call, { status: 502, outcome: 'failed', message: facts.error }, facts),
      );
    }
    if (captured.streamed) return this.endStream(captured);
    const response = this.redacted(captured.response);
    const hint = signatureHint(pending.call, pending.upstream, response);
    if (hint) pending.session.tally.findings.add(hint);
    this.answer.resolve({
      facts: { outcome: 'live', response, given: patchedFor(pending, response) },
      reply: patchedFor(pending, captured.response) ?? captured.response,
    });
  }

  private endStream({ response: whole, error }: Captured): void {
    this.lastHeaders = whole.headers;
    const response = this.redacted(whole);
    const broken: AnswerFacts = this.cancelled
      ? { outcome: 'live', response: { ...response, unfinished: true } }
      : { ...this.failure(error), given: response };
    const last: StreamStep[] = error
      ? [broken, 'reset']
      : [{ outcome: 'live', response, answeredAfter: this.lastEventAfter }];
    for (const step of [...last, null]) this.steps?.push(step);
  }
}

/** The real API's answer. No other source sees a raw value or a transport. */
export const liveSource: LiveSource = {
  kind: 'live',
  async answer(pending, outbound) {
    const { call } = pending;
    // A live model reads replayed tool results, placeholders and all. A tool API must never get one.
    if (call.kind !== 'model' && holdsPlaceholder(outbound.request)) {
      const message =
        'This request holds a placeholder from a recording in place of a real value, so Toolreel did not send it.';
      return refusalOf(call, { status: 424, outcome: 'failed', message });
    }
    if (call.effect === 'write') await outbound.announceWrite();
    return new LiveCall(pending, outbound).start();
  },
};
