import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** From this size on, each copy of a body shows in the memory of the process. */
export const LARGE_BYTES = 2 ** 23;
const COLLECT_AFTER_MS = 200;
const LARGE_HEAP_BYTES = 2 ** 27;
/** A collection takes time by the size of the heap, so it must be able to free a fair share of that. */
const LEAST_SHARE_FREED = 1 / 16;

let collector: (() => void) | undefined;

function collectGarbage(): void {
  if (!collector) {
    setFlagsFromString('--expose-gc');
    collector = runInNewContext('gc') as () => void;
    if (!globalThis.gc) setFlagsFromString('--no-expose-gc');
  }
  // The last text that any pattern matched stays alive, for `RegExp.input`.
  /^/.test('');
  // Buffers are freed in the background, and only the next collection waits for that.
  collector();
  collector();
}

/**
 * Call this before copying so many bytes. A large body is read as text several times on its way, and V8 would let
 * all those copies pile up before it frees the first.
 */
export function makeRoom(bytes: number): void {
  if (bytes >= LARGE_BYTES && bytes >= getHeapStatistics().used_heap_size * LEAST_SHARE_FREED)
    collectGarbage();
}

/** `bytes.toString`, for a body of any size. */
export function bodyText(bytes: Buffer, encoding?: BufferEncoding): string {
  makeRoom(bytes.length);
  return bytes.toString(encoding);
}

/** `Buffer.from`, for a text of any size. */
export function bytesOfText(text: string, encoding?: BufferEncoding): Buffer {
  // This joins a text that was built from pieces, so that the pieces and what they were cut from can go.
  if (text.length >= LARGE_BYTES) Buffer.byteLength(text);
  makeRoom(text.length);
  return Buffer.from(text, encoding);
}

/**
 * Loads recordings for a process that then only serves them. Left alone, V8 would keep the text of the files until
 * some later collection, and the young generation at the size that loading grew it to: 60 MB in all.
 * This changes settings of the whole process, so it is for commands, not for the library.
 */
export async function loadFrugally<T>(load: () => Promise<T>): Promise<T> {
  setFlagsFromString('--semi-space-growth-factor=1');
  const loaded = await load();
  const { external, heapUsed } = process.memoryUsage();
  // A small recording leaves room to spare. Beside a large heap each young collection costs more, so they must stay rare.
  if (external < LARGE_BYTES || heapUsed > LARGE_HEAP_BYTES)
    setFlagsFromString('--semi-space-growth-factor=2');
  // The first answers need not wait for it.
  if (external > LARGE_BYTES) setTimeout(collectGarbage, COLLECT_AFTER_MS).unref();
  return loaded;
}

/** A copy to keep. A slice of a text would keep the whole text in memory. */
export const detached = <T>(value: T): T => structuredClone(value);

const largeBodies = new Set<WeakRef<Buffer>>();

/** These bytes, or equal ones that are in memory already: trials side by side send the same large body. */
export function sharedBytes(bytes: Buffer): Buffer {
  if (bytes.length < LARGE_BYTES) return bytes;
  for (const held of largeBodies) {
    const other = held.deref();
    if (other?.equals(bytes)) return other;
    if (!other) largeBodies.delete(held);
  }
  largeBodies.add(new WeakRef(bytes));
  return bytes;
}

/** Joins the pieces of a body, and empties their list. */
export function joinPieces(pieces: Buffer[]): Buffer {
  const taken = pieces.splice(0);
  if (taken.length === 1) return taken[0] as Buffer;
  makeRoom(taken.reduce((size, piece) => size + piece.length, 0));
  return Buffer.concat(taken);
}
