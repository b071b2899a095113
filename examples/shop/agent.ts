// A scripted stand-in for an agent: no model decides anything. It makes the same calls as agent.py, so each replays
// the other's recording. Usage: npx tsx agent.ts [ORDER_ID]

interface Order {
  total: number;
  status: string;
}

async function call<T>(path: string, body?: object): Promise<T> {
  const response = await fetch(`${process.env.TOOLREEL_URL}${path}`, {
    method: body ? 'POST' : 'GET',
    headers: {
      authorization: `Bearer ${process.env.SHOP_KEY ?? 'test'}`,
      'content-type': 'application/json',
    },
    body: body && JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${path} answered ${response.status}`);
  return (await response.json()) as T;
}

const orderId = process.argv[2] ?? '7';
let order = await call<Order>(`/orders/${orderId}`);
if (order.status === 'lost') {
  await call(`/orders/${orderId}/refund`, { amount: order.total });
  order = await call<Order>(`/orders/${orderId}`);
}
console.log(`Order ${orderId} is ${order.status}.`);

export {};
