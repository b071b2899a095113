import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import { startApi } from '../../support/api.js';
import { browserTest, expectText, openPage } from '../../support/browser.js';
import { shopOverHttp, using } from '../../support/mcp.js';
import { makeProject } from '../../support/project.js';
import { during } from '../../support/proxy.js';
import { makeSuite } from '../../support/suite.js';
import { startViewer } from '../../support/viewer.js';

const AGENT = `
const send = (path, options) => fetch(env.TOOLREEL_URL + path, options).then((reply) => reply.arrayBuffer());
const bytes = (text) => new Blob([new Uint8Array([0x89, 0xff, 0]), text], { type: 'image/png' });
await send('/login', { method: 'POST', body: new URLSearchParams({ user: 'a b', note: 'in&form' }) });
await get('/orders');
await get('/orders/ord_1001');
const { id } = await post('/notes', { text: 'Dear customer. '.repeat(40) + 'late-in-argument' });
await get('/notes/' + id);
if (env.OLDER) await get('/log');
else {
  const form = new FormData();
  form.set('photo', bytes('inside-upload'), 'kettle.png');
  await send('/photos', { method: 'POST', body: form });
  await send('/label');
}
`;
const ORDERS = ['ord_1001', 'ord_1002', 'ord_1003'];

function shop({ url, method }, response) {
  if (url === '/login') response.setHeader('x-backend', 'in-a-header');
  if (url === '/orders') return ORDERS.map((id) => ({ id }));
  if (url.startsWith('/orders/'))
    return { id: url.slice(8), street: `lane-${url.slice(-4)}`, path: 'C:\\a "b"' };
  if (url === '/log') return { log: `${'line\n'.repeat(130_000)}past-every-cut` };
  if (url === '/label')
    return response
      .setHeader('content-type', 'image/png')
      .end(Buffer.from('\x89PNG\0inside-image', 'latin1'));
  if (url === '/notes' && method === 'POST') {
    response.statusCode = 201;
    return { id: randomUUID() };
  }
  return { ok: true };
}

browserTest('all that a recording would commit can be read and found', async () => {
  const upstreams = { api: { url: (await startApi(shop)).url, sandbox: true } };
  const config = { upstreams, setup: 'true', tools: { get_order: { http: 'GET /orders/{id}' } } };
  const suite = makeSuite(AGENT, { config });
  await suite.toolreel('run --record', { env: { OLDER: '1' } });
  await suite.toolreel('run --record');
  const explored = await suite.toolreel('explore --yes --max-calls 20');
  expect(explored.code, explored.stdout + explored.stderr).toBe(0);
  suite.write('recordings/a/takes/damaged.json', '{ "in-a-damaged-take');
  suite.write('recordings/a/notes.txt', 'in-a-stray-file');
  const page = await openPage((await startViewer(suite, 'a')).url);

  await expectText(page.locator('.timeline')).toMatch(
    /POST \/login.*"user": "a b".*get_order read.*POST \/notes write/,
  );
  await expectText(page.locator('#call-6')).toMatch(/write.*"filename": "kettle.png"/);
  await expectText(page.locator('#call-7')).toContain('image/png, 17 bytes');
  await page.locator('#call-1 summary').click();
  await expectText(page.locator('#call-1')).toContain('x-backend: in-a-header');
  // Call 5 holds an id that the API made up, and is the same in both takes all the same.
  await expectText(page.locator('.parts')).toMatch(
    /20\d\d.*At call 6: Differs from take \w+, which calls GET \/log.*Explored.*Adds \d+ answers that no take has.*damaged.json not used/,
  );

  const searches = [
    ...['in-a-header', 'late-in-argument', 'in&form', 'C:\\a "b"', 'inside-upload', 'inside-image'],
    ...['past-every-cut', 'lane-1003', 'in-a-damaged-take', 'in-a-stray-file'],
  ];
  for (const wanted of searches) {
    await page.getByRole('searchbox').fill(wanted);
    await expectText(page.locator('pre mark.found')).toContain(wanted.replace(/["\\]/g, '\\$&'));
    if (wanted === 'lane-1003') await expectText(page.locator('.remark')).toContain('Added by explore');
  }
  await page.getByRole('searchbox').fill('nowhere');
  await expectText(page.getByRole('status')).toBe('No call matches.');
});

browserTest("a take's MCP calls have their names, effects and errors", async () => {
  const project = makeProject();
  const { url } = await shopOverHttp();
  await during(project, ['record', '--upstream', url], (proxy) =>
    using('v1', proxy.url, async ({ client, call }) => {
      await client.listTools();
      await call('order', { id: 7 });
      await call('refund', { id: 9 });
    }),
  );
  const page = await openPage((await startViewer(project, 'default')).url);
  await expectText(page.locator('.call.tool')).toMatch(
    /order read .*200 { "id": 7 } → {"id":7,"status":"lost"}.*refund write .*200 error { "id": 9 } → "no such order"/,
  );
  await expectText(page.locator('.call.tool.confirm strong')).toBe('refund');
});
