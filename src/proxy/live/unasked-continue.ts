import { subscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';

const INTERIM = /^HTTP\/1\.[01] 10[023]\b/;
const STATUS_LAST_DIGIT = 11;
const watched = new WeakMap<Socket, { isAtAnswer: boolean }>();

/** Turns each leading interim answer into "102 Processing". It says whether the answer itself is still to come. */
function relabel(piece: Buffer): boolean {
  let at = 0;
  while (INTERIM.test(piece.toString('latin1', at, at + STATUS_LAST_DIGIT + 2))) {
    piece.write('2', at + STATUS_LAST_DIGIT, 'latin1');
    const end = piece.indexOf('\r\n\r\n', at);
    at = end === -1 ? piece.length : end + 4;
  }
  return at === piece.length;
}

function expectAnswerOn(socket: Socket): void {
  const known = watched.get(socket);
  if (known) {
    known.isAtAnswer = true;
    return;
  }
  const progress = { isAtAnswer: true };
  watched.set(socket, progress);
  const read = socket.read.bind(socket);
  socket.read = (size?: number): Buffer | null => {
    const piece: Buffer | null = read(size);
    if (piece && progress.isAtAnswer) progress.isAtAnswer = relabel(piece);
    return piece;
  };
}

function onRequestSent(message: unknown): void {
  expectAnswerOn((message as { socket: Socket }).socket);
}

let isSubscribed = false;

/**
 * HTTP lets a server send "100 Continue" unasked, as IIS does. undici skips every other interim answer, but drops the
 * connection at this one, and has no option for it.
 */
export function tolerateUnaskedContinue(): void {
  if (!isSubscribed) subscribe('undici:client:sendHeaders', onRequestSent);
  isSubscribed = true;
}
