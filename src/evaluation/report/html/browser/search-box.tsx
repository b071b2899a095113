import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { amendRoute, type PageRoute } from './route.js';

interface SearchBoxProps {
  route: PageRoute;
  hint: string;
  /** What another search takes out of the address. */
  resets?: PageRoute;
  /** Enter steps to the next match, and with Shift to the one before. */
  onEnter?(by: number): void;
}

export function SearchBox({
  route: { q = '' },
  hint,
  resets = { call: undefined },
  onEnter,
}: SearchBoxProps): VNode {
  const box = useRef<HTMLInputElement>(null);
  // The address lags behind the typing, so it is followed only while nobody types.
  useLayoutEffect(() => {
    if (box.current && box.current !== document.activeElement) box.current.value = q;
  }, [q]);
  return (
    <input
      ref={box}
      type="search"
      aria-label="Search"
      aria-keyshortcuts="/"
      placeholder={hint}
      onInput={(event) => amendRoute({ ...resets, q: event.currentTarget.value })}
      onKeyDown={({ key, shiftKey }) => key === 'Enter' && onEnter?.(shiftKey ? -1 : 1)}
    />
  );
}
