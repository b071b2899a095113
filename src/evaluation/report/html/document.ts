import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { type Packs, pageJson } from './packs.js';
import { PAGE_FORMAT, type Page, type PageUpdate } from './page.js';

export interface PackedPage {
  page: Page;
  packs?: Packs;
}

/** The build puts them beside the command. */
function bundled(name: string): string {
  return readFileSync(new URL(name, import.meta.url), 'utf8');
}

/** Only this script and these styles may run, and nothing may be fetched but a viewer's own news. */
function contentPolicy(script: string, styles: string, { version }: Page): string {
  const only = (text: string): string => `'sha256-${hash('sha256', text, 'base64')}'`;
  return [
    "default-src 'none'",
    `script-src ${only(script)}`,
    `style-src ${only(styles)}`,
    'img-src data:',
    ...(version === undefined ? [] : ["connect-src 'self'"]),
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ].join('; ');
}

/** The whole file, in pieces. The packs come last, so the first screen is drawn before they are even read. */
export function* documentOf({ page, packs }: PackedPage): Generator<string> {
  const script = bundled('page.js');
  const styles = bundled('page.css');
  yield `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${contentPolicy(script, styles, page)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<meta name="toolreel-format" content="${PAGE_FORMAT}">
<link rel="icon" href="data:,">
<title>Toolreel</title>
<style>${styles}</style>
</head>
<body>
<div id="app"><p>This report needs its own script. If a CI server's preview blocks that, download the file and open it.</p></div>
<script type="application/json" id="page">${pageJson(page).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
`;
  for (const [number, pack] of (packs?.finish() ?? []).entries()) {
    yield `<script type="application/gzip" id="pack-${number}">${pack.toString('base64')}</script>\n`;
  }
  yield '</body>\n</html>\n';
}

/** What an open page of the viewer is sent in place of a document. */
export function updateOf({ page, packs }: PackedPage): string {
  return pageJson({
    page,
    packs: (packs?.finish() ?? []).map((pack) => pack.toString('base64')),
  } satisfies PageUpdate);
}
