import { useEffect, useState } from 'preact/hooks';
import type { PackPlace } from '../page.js';

const PACKS_KEPT_OPEN = 8;
const opened = new Map<number, Promise<unknown[]>>();

/** The script runs before the packs behind it have been read. */
const parsed = new Promise((resolve) => document.addEventListener('DOMContentLoaded', resolve));

/** The packs that came with the last two updates. What is on screen may still refer to the older ones. */
const fetched = new Map<number, string>();
let latest: PackRange | undefined;

export interface PackRange {
  from: number;
  /** The number after the last. */
  to: number;
}

/** The packs of the page as it is now. */
export async function currentPacks(): Promise<PackRange> {
  await parsed;
  return latest ?? { from: 0, to: document.querySelectorAll('script[id^="pack-"]').length };
}

/** It changes with each update of the page. */
export function packsVersion(): number {
  return latest?.to ?? 0;
}

export async function replacePacks(packs: string[]): Promise<void> {
  const { from, to } = await currentPacks();
  for (const number of fetched.keys()) if (number < from) fetched.delete(number);
  for (const [at, pack] of packs.entries()) fetched.set(to + at, pack);
  latest = { from: to, to: to + packs.length };
}

function bytesOf(base64: string): Uint8Array<ArrayBuffer> {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

/** Without its zero bytes, so that Latin text in UTF-16 can be read too. */
export function textOfBytes(base64: string): string {
  return new TextDecoder().decode(bytesOf(base64)).replaceAll('\0', '');
}

export async function readPack(number: number): Promise<unknown[]> {
  await parsed;
  const bytes = bytesOf(fetched.get(number) ?? document.getElementById(`pack-${number}`)?.textContent ?? '');
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json();
}

async function readItem<T>({ pack, item }: PackPlace): Promise<T> {
  const items = opened.get(pack) ?? readPack(pack);
  opened.delete(pack);
  opened.set(pack, items);
  for (const stale of [...opened.keys()].slice(0, -PACKS_KEPT_OPEN)) opened.delete(stale);
  return (await items)[item] as T;
}

/**
 * Undefined until it is done. An update of the page moves things to other packs, so while the `identity` is the same
 * the last value stands in. A pack that cannot be read is thrown to the page's error boundary.
 */
export function useUnpacked<T>(
  unpack: (signal: AbortSignal) => Promise<T> | undefined,
  key: string,
  identity = key,
): T | undefined {
  const [state, setState] = useState<{ identity?: string; value?: T; failed?: boolean }>({});
  useEffect(() => {
    const stop = new AbortController();
    unpack(stop.signal)?.then(
      (value) => stop.signal.aborted || setState({ identity, value }),
      () => stop.signal.aborted || setState({ identity, failed: true }),
    );
    return () => stop.abort();
  }, [key, identity]);
  if (state.identity !== identity) return undefined;
  if (state.failed) throw new Error('This file is cut short or damaged. Download it again.');
  return state.value;
}

export function packKeyOf({ pack, item }: PackPlace): string {
  return `${pack}.${item}`;
}

export function useItem<T>(place: PackPlace | undefined, identity?: string): T | undefined {
  return useUnpacked(() => place && readItem<T>(place), place ? packKeyOf(place) : '', identity);
}
