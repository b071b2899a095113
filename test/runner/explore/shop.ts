import { startApi } from '../../support/api.js';
import { makeSuite } from '../../support/suite.js';

export const TOKEN = 'shop-token-8f3a91c27be04d56';
const text = { type: 'string' };
const inPath = (name) => ({ name, in: 'path', required: true, schema: text });
const operation = (operationId, parameters = [], more = {}) => ({
  operationId,
  parameters,
  responses: {},
  ...more,
});
const withBody = (properties) => ({
  requestBody: {
    content: {
      'application/json': { schema: { type: 'object', properties, required: Object.keys(properties) } },
    },
  },
});

export const MANIFEST = {
  openapi: '3.0.3',
  info: { title: 'Shop', version: '1' },
  servers: [{ url: '/v1' }],
  paths: {
    '/customers/{customer_id}': { get: operation('get_customer', [inPath('customer_id')]) },
    '/customers/{customer_id}/card': { get: operation('get_card', [inPath('customer_id')]) },
    '/orders/{order_id}': {
      get: operation('get_order', [inPath('order_id')]),
      delete: operation('delete_order', [inPath('order_id')]),
    },
    '/orders/{order_id}/refund': {
      post: operation('refund_order', [inPath('order_id')], withBody({ reason: text })),
    },
    '/notes': { post: operation('create_note', [], withBody({ text })) },
    '/notes/{note_id}': { get: operation('get_note', [inPath('note_id')]) },
    '/notes/{note_id}/pin': { put: operation('pin_note', [inPath('note_id')]) },
    '/policies': { get: operation('list_policies', [{ name: 'cursor', in: 'query', schema: text }]) },
  },
};

// Each line of $PLAN is `METHOD /path [reason or text]`. $NOTE stands for the id of the note that it made.
const AGENT = `
let note;
for (const line of env.PLAN.split(';')) {
  const [method, path, word] = line.trim().split(' ');
  const body = word && JSON.stringify(path === '/notes' ? { text: word } : { reason: word });
  const headers = { authorization: 'Bearer ' + env.SHOP_TOKEN, ...(body && { 'content-type': 'application/json' }) };
  const got = await get(path.replace('$NOTE', note), { method, headers, body });
  if (path === '/notes') note = got.id;
}
answer('done');
`;

/** A shop whose `setup` resets it. A note gets a new id every time, as on a real API. */
export async function shopSuite({ config = {}, one = {}, sandbox = true } = {}) {
  const shop = {
    orders: undefined,
    notes: undefined,
    resets: 0,
    lastNote: 100,
    isResetBroken: false,
    intercept: undefined,
  };
  const reset = () => {
    shop.orders = { o_1: 'paid', o_2: 'paid', o_3: 'shipped' };
    shop.notes = {};
  };
  reset();
  const api = await startApi(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://shop');
    const [, , kind, id, action] = pathname.split('/');
    const refuse = (status) => void response.writeHead(status).end('{}');
    if (pathname === '/reset') {
      shop.resets++;
      return shop.isResetBroken ? {} : (reset() ?? {});
    }
    if (await shop.intercept?.(request, response)) return undefined;
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return refuse(401);
    if (kind === 'policies')
      return searchParams.has('cursor') ? { items: ['returns'] } : { items: ['refunds'], next_cursor: 'p2' };
    if (kind === 'customers')
      return id === 'c_7' ? { id, name: 'Customer Seven', orders: Object.keys(shop.orders) } : refuse(404);
    if (kind === 'notes' && !id) {
      const made = { id: `note_${++shop.lastNote}`, text: request.json().text, pinned: false };
      shop.notes[made.id] = made;
      return void response.writeHead(201, { 'content-type': 'application/json' }).end(JSON.stringify(made));
    }
    if (kind === 'notes')
      return shop.notes[id] ? Object.assign(shop.notes[id], action && { pinned: true }) : refuse(404);
    if (!shop.orders[id]) return refuse(404);
    if (action === 'refund') shop.orders[id] = 'refunded';
    return { id, customer_id: 'c_7', status: shop.orders[id] };
  });
  const settings = {
    manifest: 'shop.json',
    upstreams: { api: { url: `${api.url}/v1`, sandbox } },
    setup: ['curl', '-sf', `${api.url}/reset`],
    redact: { env: ['SHOP_TOKEN'] },
    ...config,
  };
  const suite = makeSuite(AGENT, {
    config: settings,
    cases: { a: { input: 'Customer c_7 wants order o_2 refunded.', ...one } },
    files: { 'shop.json': MANIFEST },
  });
  const env = { SHOP_TOKEN: TOKEN };
  return {
    ...suite,
    shop,
    env,
    configure: (changes) => suite.write('toolreel.yaml', { ...suite.json('toolreel.yaml'), ...changes }),
    url: `${api.url}/v1`,
    /** `sent` is what reached the shop meanwhile. */
    async does(line, plan = '', more = {}) {
      api.requests.length = 0;
      const result = await suite.toolreel(line, { env: { ...env, PLAN: plan, ...more } });
      return { ...result, sent: this.sent() };
    },
    sent: () =>
      api.requests
        .filter(({ url }) => url !== '/reset')
        .map(({ method, url }) => `${method} ${url.slice(3)}`),
    forget: () => api.requests.splice(0),
    explored: () => suite.files('recordings').filter((file) => file.includes('/explored/')),
  };
}
