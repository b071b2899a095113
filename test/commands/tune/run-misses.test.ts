import { expect } from 'vitest';
import { browserTest, expectText, openPage } from '../../support/browser.js';
import { recordedSuite } from '../../support/suite.js';
import { startViewer } from '../../support/viewer.js';

const AGENT = `
await get('/orders?id=7');
await post('/notes', { order: 7, text: env.NOTE ?? 'Looked at the order for the customer' });
if (env.NOTE) await get('/stock?item=' + input.trim());
else await get('/stock?item=pen');
answer('done');
`;

browserTest(
  'misses are grouped by cause over all cases, and each remedy works as it is printed',
  async () => {
    const suite = await recordedSuite(AGENT, {
      cases: { a: { input: 'ink' }, वापसी: { input: 'cup' } },
      config: { trials: 1, gate: { confirmTrials: 2 } },
      handler: ({ method, url }) => (method === 'POST' ? { ok: true } : { url }),
    });
    const env = { NOTE: 'I have checked this order and found it in order' };
    const { stdout, stderr } = await suite.toolreel('eval --trials 2 --out out', { env });
    const lines =
      /POST \/notes differs.*body.text: 4 calls in 4 trials \(a, वापसी\)\n +A setting cures it: toolreel tune out --apply/;
    expect(stdout).toMatch(lines);
    for (const text of [stdout + stderr, suite.read('out/report.md')])
      expect(text.match(/toolreel (tune|run|explore)/g)).toEqual([
        'toolreel tune',
        'toolreel run',
        'toolreel explore',
      ]);
    expect(suite.read('out/report.md')).toMatch(/### Misses by cause[\s\S]*ignore: \[text\]/);

    const page = await openPage(suite.path('out/report.html'));
    const panel = page.panel('Misses by cause');
    await expectText(panel).toMatch(
      /POST \/notes.*ignore: \[text\].*GET \/stock differs.*query.item 4 calls in 4 trials/,
    );
    const [tune, record, explore, ...others] = await panel.locator('.command code').allInnerTexts();
    expect([explore, others]).toEqual([expect.stringContaining('toolreel explore --from out --case a'), []]);
    await panel.getByRole('link', { name: 'वापसी' }).last().click();
    await expectText(page.locator('.call[aria-current=true]')).toContain('GET /stock');

    const index = await openPage((await startViewer(suite)).url);
    await expectText(index.panel("Trials' sessions")).toMatch(/replay · वापसी · 3 calls 2 unrecorded/);
    await expectText(index.panel('Recent sessions')).toContain('None yet');

    const follow = (command) => suite.toolreel(command.replace('toolreel ', '').replaceAll("'", ''), { env });
    expect((await follow(tune)).code).toBe(0);
    await suite.toolreel('report out');
    expect(suite.read('out/report.md')).toMatch(/POST \/notes.*\n.*Today's config and recordings answer it/);
    expect((await follow(record)).code).toBe(0);
    expect((await suite.toolreel('eval --out after', { env })).code).toBe(0);
  },
);
