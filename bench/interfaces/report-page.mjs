import { pathToFileURL } from 'node:url';
import { executablePath, launchChromium } from '../../test/support/chromium.mjs';
import { timed } from './measure.mjs';

/** How long Chromium takes to show a report, to open a trial and to search every trial. */
export async function timePage(file) {
  if (!executablePath) return {};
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
    const trial = await timed(async () => {
      await page.locator('.mark').last().dispatchEvent('click');
      await page.locator('#call-1').waitFor();
    });
    await page.goBack();
    const search = await timed(async () => {
      await page.getByRole('searchbox').fill('no such text');
      await page.getByText('No trial matches').waitFor();
    });
    return {
      'The report of N trials in Chromium: first screen': { seconds: painted / 1000 },
      'The report of N trials in Chromium: open a trial': trial,
      'The report of N trials in Chromium: search': search,
    };
  } finally {
    await browser.close();
  }
}
