import { render, type VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { isReturn } from './route.js';

const MOST_TRIALS_KEPT = 20;

/** A view that was left stays drawn, outside the document, with all that the reader did to it. */
interface KeptView {
  root: HTMLElement;
  isTrial: boolean;
  scroll: number;
  focus?: HTMLElement;
}

const kept = new Map<string, KeptView>();

function forget(name: string): void {
  const view = kept.get(name);
  if (view) render(null, view.root);
  kept.delete(name);
}

function newView(isTrial: boolean): KeptView {
  const view: KeptView = {
    root: Object.assign(document.createElement('div'), { className: 'stack' }),
    isTrial,
    scroll: 0,
  };
  view.root.addEventListener('focusin', ({ target }) => {
    view.focus = target as HTMLElement;
  });
  return view;
}

/** A tab is always found as it was left. A trial is on Back, while a link to it starts afresh, at what it points to. */
function viewNamed(name: string, isTrial: boolean): KeptView {
  if (isTrial && !isReturn()) forget(name);
  const view = kept.get(name) ?? newView(isTrial);
  kept.delete(name);
  kept.set(name, view);
  const trials = [...kept].filter(([, one]) => one.isTrial);
  for (const [stale] of trials.slice(0, -MOST_TRIALS_KEPT)) forget(stale);
  return view;
}

/** Shows `children` as the view of that name, with its folds, focus and place on the page. */
export function KeptViews({
  name,
  isTrial,
  children,
}: {
  name: string;
  isTrial: boolean;
  children: VNode;
}): VNode {
  const host = useRef<HTMLDivElement>(null);
  const shown = useRef<{ name: string; view: KeptView }>(undefined);
  useLayoutEffect(() => {
    if (shown.current?.name === name) return render(children, shown.current.view.root);
    const view = viewNamed(name, isTrial);
    shown.current = { name, view };
    host.current?.replaceChildren(view.root);
    render(children, view.root);
    scrollTo(0, view.scroll);
    view.focus?.focus({ preventScroll: true });
  });
  useLayoutEffect(() => {
    // This comes before the browser scrolls to where it thinks the next address was.
    const remember = (): void => {
      if (shown.current) shown.current.view.scroll = scrollY;
    };
    addEventListener('popstate', remember);
    return () => removeEventListener('popstate', remember);
  }, []);
  return <div ref={host} />;
}
