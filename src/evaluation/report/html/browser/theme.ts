import { useEffect, useState } from 'preact/hooks';

const STORED_AS = 'toolreel-theme';
const CHANGED = 'themechange';
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

/** A sandboxed preview has no storage; the choice then lasts as long as the page. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

function currentTheme(): string {
  return document.documentElement.dataset.theme ?? (systemIsDark.matches ? 'dark' : 'light');
}

export function restoreTheme(): void {
  const stored = withStorage((storage) => storage.getItem(STORED_AS));
  if (stored) document.documentElement.dataset.theme = stored;
  systemIsDark.addEventListener('change', () => dispatchEvent(new Event(CHANGED)));
}

export function switchTheme(): void {
  const theme = currentTheme() === 'dark' ? 'light' : 'dark';
  document.documentElement.dataset.theme = theme;
  withStorage((storage) => storage.setItem(STORED_AS, theme));
  dispatchEvent(new Event(CHANGED));
}

/** For what is drawn, and so cannot follow the styles by itself. */
export function useTheme(): string {
  const [theme, setTheme] = useState(currentTheme);
  useEffect(() => {
    const follow = (): void => setTheme(currentTheme());
    addEventListener(CHANGED, follow);
    return () => removeEventListener(CHANGED, follow);
  }, []);
  return theme;
}
