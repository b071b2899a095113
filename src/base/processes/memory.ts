import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const WORTH_COLLECTING_BYTES = 2 ** 23;
const COLLECT_AFTER_MS = 200;
const LARGE_HEAP_BYTES = 2 ** 27;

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
  if (external < WORTH_COLLECTING_BYTES || heapUsed > LARGE_HEAP_BYTES)
    setFlagsFromString('--semi-space-growth-factor=2');
  if (external > WORTH_COLLECTING_BYTES) {
    setFlagsFromString('--expose-gc');
    // The first answers need not wait for it.
    setTimeout(() => runInNewContext('gc()'), COLLECT_AFTER_MS).unref();
  }
  return loaded;
}
