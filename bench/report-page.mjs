import { statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { executablePath, launchChromium } from '../test/support/chromium.mjs';

async function timed(label, act) {
  const started = performance.now();
  await act();
  console.log(`  ${label}: ${Math.round(performance.now() - started)} ms`);
}

/** A report's size, and how long Chromium takes to show it, to open a trial and to search every trial. */
export async function timePage(file) {
  console.log(`report.html: ${(statSync(file).size / 2 ** 20).toFixed(1)} MB`);
  if (!executablePath) return;
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.goto(pathToFileURL(file).href);
    // The largest paint is the report itself, not the note that stands there until the script runs.
    const painted = await page.evaluate(
      () =>
        new Promise((resolve) => {
          const observer = new PerformanceObserver((list) => resolve(list.getEntries().at(-1).startTime));
          setTimeout(() => observer.observe({ type: 'largest-contentful-paint', buffered: true }), 1000);
        }),
    );
    console.log(`  first screen: ${Math.round(painted)} ms`);
    await timed('a trial', async () => {
      await page.locator('.mark').last().dispatchEvent('click');
      await page.locator('#call-1').waitFor();
    });
    await page.goBack();
    await timed('a search', async () => {
      await page.getByRole('searchbox').fill('no such text');
      await page.getByText('No trial matches').waitFor();
    });
  } finally {
    await browser.close();
  }
}
