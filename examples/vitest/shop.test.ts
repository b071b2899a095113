// Run with: npx vitest run examples/vitest
import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { type Session, startSession } from 'toolreel';
import { test as base, expect } from 'vitest';

/** The folder that holds recordings/ and manifests/. */
const cwd = resolve(import.meta.dirname, '../..');

// Each test gets a session of its own. Closing it fails the test after a miss, whatever the agent made of it.
const test = base.extend<{ shop: Session }>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  shop: async ({}, use) => {
    const session = await startSession({ recording: 'shop', cwd });
    await use(session);
    await session.close();
  },
});

async function runAgent({ env }: Session, orderId: string): Promise<string> {
  const agent = ['--import=tsx', 'examples/shop/agent.ts', orderId];
  const { stdout } = await promisify(execFile)(process.execPath, agent, {
    cwd,
    env: { ...process.env, ...env },
  });
  return stdout.trim();
}

test('a lost order is refunded in full', async ({ shop }) => {
  expect(await runAgent(shop, '7')).toBe('Order 7 is refunded.');
  expect(await shop.trajectory()).toMatchObject([
    { tool: 'get_order' },
    { tool: 'refund', args: { amount: 42 } },
    { tool: 'get_order' },
  ]);
});

test('code in this process needs only the URL', async ({ shop }) => {
  const response = await fetch(`${shop.url}/orders/7`, { headers: { authorization: 'Bearer any' } });
  expect(await response.json()).toMatchObject({ status: 'lost' });
});

test('nothing is refunded while the shop is down', async () => {
  const overrides = [{ tool: 'get_order', respond: { status: 503 } }];
  const shop = await startSession({ recording: 'shop', cwd, overrides });
  await expect(runAgent(shop, '7')).rejects.toThrow('answered 503');
  await shop.close();
  expect(await shop.trajectory()).toMatchObject([{ tool: 'get_order', outcome: 'overridden' }]);
});

test('closing rejects after an unrecorded call, even one that the agent ignored', async () => {
  const shop = await startSession({ recording: 'shop', cwd });
  await fetch(`${shop.url}/orders/8`);
  await expect(shop.close()).rejects.toThrow('1 unrecorded call');
});
