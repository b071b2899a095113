import { render } from 'preact';
import type { Page } from '../page.js';
import { App } from './app.js';
import { onKey } from './keys.js';
import { restoreTheme } from './theme.js';
import './styles/base.css';
import './styles/frame.css';
import './styles/parts.css';
import './styles/overview.css';
import './styles/trial.css';
import './styles/conversation.css';
import './styles/subjects.css';

const page: Page = JSON.parse(document.getElementById('page')?.textContent ?? '');
const root = document.getElementById('app') as HTMLElement;

document.title = `${page.title} · Toolreel`;
restoreTheme();
addEventListener('keydown', onKey);
root.replaceChildren();
render(<App first={page} />, root);
