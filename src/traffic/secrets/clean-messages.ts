import { CutList, GrowingLists } from '../../base/json/growing-list.js';
import { mayNameDocument } from './documents.js';

/**
 * Searches a conversation's message once, and not at every turn. Only a message that was found to hold nothing is
 * passed over, and only until another secret becomes known. So what is passed over is in the journal as it is already.
 */
export class CleanMessages {
  private lists = new GrowingLists<boolean>();
  private secretsKnown = 0;

  /** What `search` makes of the body. It is the same buffer when nothing changes. */
  redact(body: Buffer, secretsKnown: number, search: (bytes: Buffer) => Buffer): Buffer {
    if (secretsKnown !== this.secretsKnown)
      [this.lists, this.secretsKnown] = [new GrowingLists(), secretsKnown];
    const grown = this.lists.find(body);
    if (!grown) return search(body);
    const pieces = grown.list.pieces();
    // A name may stand in the item beside its value, so the neighbours of a searched item are searched too.
    const { known } = grown;
    const isItemPassedOver = (item: number): boolean =>
      known[item - 1] !== false && known[item] === true && known[item + 1] === true;
    // The first piece is the head.
    const isPassedOver = (at: number): boolean => isItemPassedOver(at - 1);
    const unknown = pieces.filter((_piece, at) => !isPassedOver(at));
    const searched = unknown.length === pieces.length ? body : Buffer.concat(unknown);
    // A kind of document that one message names makes secrets of the values in any other.
    if (mayNameDocument(searched.toString('latin1'))) return search(body);
    const redacted = search(searched);
    if (redacted === searched) {
      grown.keep(grown.list.ends.map(() => true));
      return body;
    }
    const changed = CutList.of(redacted)?.pieces() ?? [];
    // A pattern of the user's may have cut across items.
    if (changed.length !== unknown.length) return searched === body ? redacted : search(body);
    let next = 0;
    const whole = pieces.map((piece, at) => (isPassedOver(at) ? piece : (changed[next++] as Buffer)));
    grown.keep(whole.map((piece, at) => piece.equals(pieces[at] as Buffer)).slice(1, -1));
    return Buffer.concat(whole);
  }
}
