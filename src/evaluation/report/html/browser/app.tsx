import type { VNode } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import { messageOf } from '../../../../base/errors.js';
import type { Page } from '../page.js';
import { Home } from './browse.js';
import { CallList } from './calls-page.js';
import { KeptViews } from './kept-views.js';
import { useLivePage } from './live.js';
import { type PageRoute, useRoute } from './route.js';
import { RunTabs, RunView } from './run.js';
import { switchTheme } from './theme.js';

const SHORTCUTS = [
  ['/', 'Search'],
  ['← ↑ ↓ →', 'Move in a grid'],
  ['j k', 'Next and previous trial'],
  ['Esc', 'Back to all cases'],
  ['1 2 3', 'Tabs'],
  ['t', 'Light or dark'],
  ['?', 'These keys'],
];

function Logo(): VNode {
  return (
    <svg viewBox="0 0 24 24" width="22" height="22" aria-hidden="true">
      <circle cx="12" cy="12" r="11" />
      <path d="M12 6.5v0M17.5 12v0M12 17.5v0M6.5 12v0" />
    </svg>
  );
}

function Content({ page, route }: { page: Page; route: PageRoute }): VNode {
  switch (page.kind) {
    case 'run':
      return <RunView page={page} route={route} />;
    case 'calls':
      return <CallList page={page} route={route} />;
    case 'home':
      return <Home page={page} route={route} />;
    case 'problem':
      return <pre class="prose">{page.message}</pre>;
  }
}

function View(props: { page: Page; route: PageRoute }): VNode {
  const [error] = useErrorBoundary();
  return error ? <p role="alert">{messageOf(error)}</p> : <Content {...props} />;
}

export function App({ first }: { first: Page }): VNode {
  const route = useRoute();
  const { page, fault, isWaiting } = useLivePage(first, route);
  const view = [route.tab, route.subject, route.case, route.trial].join('/');
  return (
    <>
      <header class="top">
        <a class="brand" href={page.served ? '/' : '#'}>
          <Logo /> Toolreel
        </a>
        {page.kind === 'run' && <RunTabs page={page} route={route} />}
        <div class="actions">
          <button type="button" onClick={switchTheme} aria-label="Light or dark" aria-keyshortcuts="t">
            ◐
          </button>
          <button type="button" popovertarget="keys" aria-label="Keyboard shortcuts" aria-keyshortcuts="?">
            ?
          </button>
        </div>
      </header>
      <main class="stack">
        {page.kind !== 'run' && <h1>{page.title}</h1>}
        {fault && (
          <p class="warning" role="status">
            This page is no longer kept up to date. {fault}
          </p>
        )}
        {!isWaiting && (
          <KeptViews name={view} isTrial={route.case !== undefined}>
            <View page={page} route={route} />
          </KeptViews>
        )}
      </main>
      <dl id="keys" popover="auto">
        {SHORTCUTS.map(([keys, action]) => (
          <div class="spread">
            <dt>{action}</dt>
            <dd>
              <kbd>{keys}</kbd>
            </dd>
          </div>
        ))}
      </dl>
    </>
  );
}
