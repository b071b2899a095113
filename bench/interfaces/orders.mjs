// A stateful API: every write counts up its order's version, and a read shows it.
import { startApi } from './traffic.mjs';

export async function ordersApi(wait = () => undefined) {
  const versions = new Map();
  return startApi(async (body, { url }) => {
    const { order_id: order } = JSON.parse(body);
    if (url === '/update') versions.set(order, (versions.get(order) ?? 0) + 1);
    const answer = JSON.stringify({ order_id: order, version: versions.get(order) ?? 0 });
    await wait(order);
    return answer;
  });
}

const callTo = (path) => (order, version) => ({
  path,
  body: JSON.stringify({ order_id: order }),
  answer: JSON.stringify({ order_id: order, version }),
});
export const [update, get] = [callTo('/update'), callTo('/get')];

/** Writes to one order, each with a read after it. */
export const history = (order, writes) =>
  Array.from({ length: writes }, (_, n) => [update(order, n + 1), get(order, n + 1)]).flat();

export const SCOPED = { update: { http: 'POST /update', scope: ['order_id'] }, get: { http: 'POST /get' } };
