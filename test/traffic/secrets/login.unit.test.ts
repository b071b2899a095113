import { expect, test } from 'vitest';
import { userLoggedInBy } from '../../../src/traffic/secrets/login.js';

const xmlRpc = (method) =>
  `<methodCall><methodName>${method}</methodName><member><name>user</name>\n<value><string>shop</string></value></member></methodCall>`;
const jsonRpc = (method) => JSON.stringify({ method, params: { user: 'shop', pass: 'hunter2' } });

test.each([
  ['/login', '{"email":"shop","password":"hunter2"}', 'shop'],
  ['/orders?user=shop&password=hunter2', '', 'shop'],
  ['/rpc', xmlRpc('domain.info'), 'shop'],
  ['/rpc', jsonRpc('getOrders'), 'shop'],
  ['/rpc', jsonRpc('account.create'), undefined],
  ['/rpc', jsonRpc('getPasswordStrength'), undefined],
  ['/api/login_check', '{"username":"shop","password":"hunter2"}', 'shop'],
  ['/pwned?email=shop&password=hunter2', '', undefined],
  ['/check/password?email=shop&password=hunter2', '', undefined],
  ['/users', '{"user":"shop","password":"hunter2"}', undefined],
])('POST %s with %s logs in %s', (target, body, user) => {
  expect(userLoggedInBy({ method: 'POST', target, headers: [], body: Buffer.from(body) })).toBe(user);
});
