import { expect, test } from 'vitest';
import { manifestFromTools } from '../../../src/project/manifest/tools.js';
import { resolving } from '../../support/calls.js';

const call = resolving({
  get_page: { http: 'GET /pages/{title}' },
  send_sms: { http: 'GET /sms' },
  ping: { http: 'GET /probe/send', readOnly: true },
});

test.each([
  'GET /bot1/sendMessage?text=hi',
  'GET /bot1/setWebhook',
  'GET /bookFlight',
  'GET /cart/add/apple',
  'GET /bot1/setMyCommands',
  'GET /orders/7/delete',
  'GET /orders/7/cancel.json',
  'GET /orders/delete/7',
  'GET /users/delete?id=7',
  'GET /api/chat.postMessage',
  'GET /api/chat.delete',
  'GET /order_cancel',
  'GET /tools/refund_order',
  'GET /index.php?action=delete&id=7',
  'GET /sms',
  'GET /sendsms.php',
  'GET /bot1/pinChatMessage',
  'GET /placeOrder',
  'GET /create_request',
  'GET /counter/incr',
  'GET /api?command=restart',
  'POST /list_items_for_sale',
  'GET /orders/7?_method=DELETE',
  'GET /checkout',
  'GET /carts/c7/checkout',
  'GET /orders/7/pay',
  'POST /fetch',
  'POST /repos/7/fetch',
  'POST /git_fetch',
  'POST /v1/list',
  'POST /list_item',
  'POST /listProduct',
  'POST /boards/7/list',
  'POST /search_alert',
  'POST /read_receipt',
])('%s is a write', (line) => expect(call(line).effect).toBe('write'));

test.each([
  'GET /issues/7/comments',
  'GET /releases',
  'GET /updates',
  'GET /bot1/getUpdates',
  'GET /settings',
  'GET /repos/x/y/push_mirrors',
  'GET /repos/x/y/pulls/7/merge',
  'GET /repos/facebook/create-react-app',
  'GET /repos/x/y/contents/src/delete',
  'GET /orders/7/edit',
  'GET /orders/7/refund',
  'GET /users/mark',
  'GET /queue/next',
  'GET /sync_status',
  'GET /close_price',
  'GET /add-ons',
  'GET /last_update',
  'GET /wiki/Delete',
  'GET /guides/create-user.html',
  'GET /pages/delete',
  'GET /stop/123',
  'GET /probe/send',
  'GET /w/api.php?action=query',
  'GET /services/checkout',
  'GET /checkout/sessions',
  'POST /get_checkout',
  'POST /fetch_order',
  'POST /vectors/fetch',
  'POST /list_items',
  'POST /list_directory',
  'POST /v1/users/list',
  'POST /api/conversations.list',
  'POST /search',
])('%s is a read', (line) => expect(call(line).effect).toBe('read'));

test('an MCP tool with annotations is a write unless they say otherwise, and its hash does not change', () => {
  const manifestWith = (annotations) => manifestFromTools([{ name: 'get_ticket', annotations }]);
  const manifests = [undefined, { readOnlyHint: true }, { title: 'Ticket' }, { destructiveHint: false }].map(
    manifestWith,
  );
  const json = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'get_ticket' } };
  const effects = manifests.map((manifest) => resolving({}, { manifest })('POST /mcp', { json }).effect);
  expect(effects).toEqual(['read', 'read', 'write', 'write']);
  expect(new Set(manifests.map(({ hash }) => hash)).size).toBe(1);
});
