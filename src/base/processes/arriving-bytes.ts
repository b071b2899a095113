import { joinPieces, LARGE_BYTES, makeRoom } from './memory.js';

/**
 * A body that comes in pieces. The memory of many pieces is never given back to the system, so a large body whose
 * length is known is copied as it comes.
 */
export class ArrivingBytes {
  /** Those that are not copied yet: all of them, where no length was stated. */
  readonly pieces: Buffer[] = [];
  private whole: Buffer | undefined;
  private filled = 0;
  size = 0;

  /** The stated length is only a hint: nothing is set aside for it until much of the body has come. */
  constructor(private readonly statedLength: number) {}

  add(piece: Buffer): void {
    this.size += piece.length;
    this.pieces.push(piece);
    if (this.size < LARGE_BYTES || !(this.size <= this.statedLength)) return;
    if (!this.whole) {
      makeRoom(this.statedLength);
      this.whole = Buffer.allocUnsafeSlow(this.statedLength);
    }
    for (const waiting of this.pieces.splice(0)) this.filled += waiting.copy(this.whole, this.filled);
  }

  /** All that has come. It can be taken only once. */
  take(): Buffer {
    if (this.whole) this.pieces.unshift(this.whole.subarray(0, this.filled));
    this.whole = undefined;
    return joinPieces(this.pieces);
  }
}
