import { useEffect, useState } from 'preact/hooks';
import type { Slot } from '../../../runs/trial.js';
import type { HomeList } from '../page.js';

/** All that is on screen is in the address's fragment, so that any view can be linked to. */
export type PageRoute = Partial<
  Record<
    'tab' | 'subject' | 'case' | 'trial' | 'call' | 'q' | 'show' | 'of' | 'part' | HomeList['id'],
    string
  >
>;

function currentRoute(): PageRoute {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function link(route: PageRoute): string {
  // An empty fragment would scroll to the top and drop the focus.
  return `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value)).toString() || 'tab='}`;
}

/** The filters, which stay while one looks at trials. */
export function filtersOf({ q, show, of }: PageRoute): PageRoute {
  return { q, show, of };
}

export function trialLink(slot: Slot, route: PageRoute = {}, seq?: number): string {
  const { subject, trial } = slot;
  return link({ subject, case: slot.case, trial: String(trial), call: seq?.toString(), ...filtersOf(route) });
}

/** The address of one call of the trial, session or take on screen. A search is no part of it. */
export function callLink({ subject, case: id, trial, part }: PageRoute, seq: number): string {
  return link({ subject, case: id, trial, part, call: String(seq) });
}

/** Leaves no step in the history, as for each letter of a search. */
export function amendRoute(change: PageRoute): void {
  location.replace(link({ ...currentRoute(), ...change }));
}

let wasVisited = false;

/** Whether the reader came to this address by Back or Forward, and not by a link. */
export function isReturn(): boolean {
  return wasVisited;
}

export function useRoute(): PageRoute {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = (): void => {
      wasVisited = Boolean(history.state?.isVisited);
      if (!wasVisited) history.replaceState({ isVisited: true }, '');
      setRoute(currentRoute());
    };
    addEventListener('hashchange', follow);
    follow();
    return () => removeEventListener('hashchange', follow);
  }, []);
  return route;
}
