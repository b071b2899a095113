import { randomBytes } from 'node:crypto';
import type Sqlite from 'better-sqlite3';
import { sum } from '../../base/arithmetic.js';
import { sha256 } from '../../base/json/hash.js';
import { makeRoom, sharedBytes } from '../../base/processes/memory.js';
import { cutAroundFiles } from '../../traffic/recordings/body-parts.js';
import type { Database } from './database.js';

/** SQLite copies a value twice to write it, and twice to read it. */
const PIECE_BYTES = 2 ** 20;

/** Each piece's id and size. */
type Pieces = [id: number, size: number][];

/** The ids that are pieces of other rows, for a query. */
export const PIECES_IN_USE = `SELECT piece.value ->> 0 FROM bodies AS whole, json_each(whole.bytes) AS piece WHERE typeof(whole.bytes) = 'text'`;

/**
 * The `bodies` table, which holds equal bytes once. The row of a large body, or of a form with files, is a list of the
 * rows of its pieces, as text.
 */
export class BodyTable {
  private readonly find: Sqlite.Statement;
  private readonly insert: Sqlite.Statement;
  private readonly select: Sqlite.Statement;
  private readonly namePrefix = randomBytes(6).toString('hex');
  private named = 0;

  constructor(private readonly database: Database) {
    this.find = database.prepare('SELECT id FROM bodies WHERE hash = ?').pluck();
    this.insert = database.prepare('INSERT INTO bodies (hash, bytes) VALUES (?, ?)');
    this.select = database.prepare('SELECT bytes FROM bodies WHERE id = ?').pluck();
  }

  private cellOf(bytes: Buffer, contentType?: string): Buffer | string {
    const pieces = cutAroundFiles(bytes, contentType).flatMap((part) =>
      Array.from({ length: Math.ceil(part.length / PIECE_BYTES) }, (_none, at) =>
        part.subarray(at * PIECE_BYTES, (at + 1) * PIECE_BYTES),
      ),
    );
    if (pieces.length <= 1) return bytes;
    return JSON.stringify(pieces.map((piece) => [this.addPiece(piece), piece.length]));
  }

  private idOf(hash: string, cell: () => Buffer | string): number {
    return (
      (this.find.get(hash) as number | undefined) ?? Number(this.insert.run(hash, cell()).lastInsertRowid)
    );
  }

  /** No call refers to a piece's row, so a scrub never changes one under another body. */
  private addPiece(bytes: Buffer): number {
    return this.idOf(`piece ${sha256(bytes)}`, () => bytes);
  }

  add(bytes: Buffer, contentType?: string): number {
    return this.idOf(sha256(bytes), () => this.cellOf(bytes, contentType));
  }

  /** For a small body. Names that count up share a page of the index. */
  addUnhashed(bytes: Buffer): number {
    return Number(this.insert.run(`${this.namePrefix} ${this.named++}`, bytes).lastInsertRowid);
  }

  read(id: number): Buffer {
    const cell = this.select.get(id) as Buffer | string;
    if (typeof cell !== 'string') return cell;
    const pieces: Pieces = JSON.parse(cell);
    const size = sum(pieces.map((piece) => piece[1]));
    makeRoom(size);
    const whole = Buffer.alloc(size);
    let filled = 0;
    for (const [piece] of pieces) filled += (this.select.get(piece) as Buffer).copy(whole, filled);
    return sharedBytes(whole);
  }

  /** In place: another session that shares the body shares the secret in it, and still refers to this id. */
  replace(id: number, bytes: Buffer): void {
    const { database } = this;
    const old = this.select.get(id);
    database
      .prepare(`UPDATE bodies SET bytes = ?, hash = 'scrubbed ' || id WHERE id = ?`)
      .run(this.cellOf(bytes), id);
    if (typeof old !== 'string') return;
    database
      .prepare(
        `DELETE FROM bodies WHERE id IN (SELECT value ->> 0 FROM json_each(?) EXCEPT ${PIECES_IN_USE})`,
      )
      .run(old);
  }
}
