import type { ModelApi } from '../../traffic/calls/model/api.js';
import { eventsOf } from '../../traffic/calls/model/events.js';
import type { ModelTurn } from '../../traffic/calls/model/turn.js';
import { mediaTypeOf, NO_BYTES, type WireResponse } from '../../traffic/calls/wire.js';

/** Until the first words, all that has come is read again with each piece. */
const MOST_PIECES_BEFORE_WORDS = 200;

/** What ends an event in a stream of this type. Any other stream is held whole. */
function separatorsOf({ headers }: WireResponse): string[] {
  const type = mediaTypeOf(headers);
  if (type === 'text/event-stream') return ['\n\n', '\n\r\n'];
  return /ndjson|jsonl/.test(type) ? ['\n'] : [];
}

/**
 * Lets a model's words through as they come, and holds back everything from its first tool call on. Nothing passes
 * before the first word, so a reply that only asks for tools can still be refused with a status.
 */
export class HeldStream {
  private readonly separators: string[];
  private held: Buffer[] = [];
  private isHolding: boolean;
  /** Known once words have passed. */
  private api: ModelApi | undefined;

  constructor(
    head: WireResponse,
    private readonly read: (text: string) => ModelTurn | undefined,
  ) {
    this.separators = separatorsOf(head);
    this.isHolding = this.separators.length === 0;
  }

  /** Gives the bytes that may pass now. */
  take(piece: Buffer): Buffer {
    this.held.push(piece);
    if (this.isHolding || !piece.includes('\n')) return NO_BYTES;
    const bytes = Buffer.concat(this.held);
    const ends = this.separators.map((end) =>
      bytes.includes(end) ? bytes.lastIndexOf(end) + end.length : 0,
    );
    const whole = bytes.subarray(0, Math.max(...ends));
    if (whole.length === 0 || !this.mayPass(whole.toString())) return NO_BYTES;
    this.held = [bytes.subarray(whole.length)];
    return whole;
  }

  /** All that has not passed. */
  get rest(): Buffer {
    return Buffer.concat(this.held);
  }

  private mayPass(text: string): boolean {
    const api = this.api ?? this.read(text)?.api;
    const { events = [], isDamaged = false } = eventsOf(text) ?? {};
    const reply = api?.replyOf(events) ?? {};
    const isSilent = !this.api && this.held.length > MOST_PIECES_BEFORE_WORDS;
    this.isHolding = isDamaged || isSilent || (api?.callsIn(reply).length ?? 0) > 0;
    if (this.isHolding) return false;
    if (!this.api && Object.values(api?.wordsIn(reply) ?? {}).some(Boolean)) this.api = api;
    return this.api !== undefined;
  }
}

/** Ends a stream that has begun with an error, in a form that the clients of each API raise and do not retry. */
export function errorEvents(head: WireResponse, api: ModelApi | undefined, message: string): Buffer {
  if (mediaTypeOf(head.headers) !== 'text/event-stream')
    return Buffer.from(`${JSON.stringify({ error: message })}\n`);
  const error = { type: 'blocked', code: 'invalid_prompt', message };
  const events = [
    { ...error, type: 'error', sequence_number: 0, error },
    // Codex reads only this one, and asks again after any other code.
    ...(api?.path.test('/responses')
      ? [{ type: 'response.failed', sequence_number: 1, response: { status: 'failed', output: [], error } }]
      : []),
  ];
  return Buffer.from(
    events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''),
  );
}
