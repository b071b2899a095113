import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { amendRoute, type PageRoute } from './route.js';

export function SearchBox({ route: { q = '' }, hint }: { route: PageRoute; hint: string }): VNode {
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
      onInput={(event) => amendRoute({ q: event.currentTarget.value })}
    />
  );
}
