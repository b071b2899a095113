import { pathToFileURL } from 'node:url';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { executablePath, launchChromium } from './chromium.mjs';

const NO_BROWSER = 'no Chromium found: install it, or set CHROMIUM_PATH';
let launched = null;
afterAll(async () => (await launched)?.close());

/** Skipped where there is no browser, except in CI, where that is a failure. */
export function browserTest(name, body) {
  test(name, (context) => {
    if (executablePath) return body();
    if (process.env.CI) throw new Error(NO_BROWSER);
    context.skip(NO_BROWSER);
  });
}

/** Opens a file or a loopback address. The test fails on a script error, a dialog or a request for anything else. */
export async function openPage(place, { hash = '', ...options } = {}) {
  launched ??= launchChromium();
  const page = await (await launched).newPage({ viewport: { width: 1280, height: 800 }, ...options });
  const url = place.startsWith('http') ? place : pathToFileURL(place).href;
  const faults = [];
  page.setDefaultTimeout(20_000);
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  page.on('dialog', (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  const isOwn = (request) =>
    place.startsWith('http') && new URL(request.url()).origin === new URL(place).origin;
  page.on(
    'request',
    (request) => request.isNavigationRequest() || isOwn(request) || faults.push(`request: ${request.url()}`),
  );
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url + hash);
  return Object.assign(page, { faults, panel: (name) => page.getByRole('region', { name }) });
}

/** An assertion on an element's text that waits for it to hold. */
export function expectText(locator) {
  return expect.poll(async () => (await locator.allInnerTexts()).join('\n').replace(/\s+/g, ' '), {
    timeout: 20_000,
  });
}

/** It would end the page's data, run script, fetch and reorder text, if it were taken for markup. */
export const HOSTILE =
  '</script><!--<script><img id=planted src=x onerror="window.planted=1"><script>window.planted=1</script><a href="javascript:alert(1)">x</a>';

export async function expectNothingPlanted(page) {
  expect(await page.evaluate('window.planted')).toBeUndefined();
  expect(await page.locator('img, #planted, a[href^="javascript"]').count()).toBe(0);
}
