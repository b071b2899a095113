import fc from 'fast-check';
import { expect, test } from 'vitest';
import { redactSchema } from '../../../src/project/config/proxy.js';
import { Redactor } from '../../../src/traffic/secrets/redactor.js';
import { secretRules } from '../../../src/traffic/secrets/rules.js';
import { SeenText } from '../../../src/traffic/secrets/seen-text.js';
import { forAll } from '../../support/fuzz.js';

const SECRET = 'Planted7q2Lm9Xc4Vb8Nn1Kd';
const json = JSON.stringify;

function redacted(text, env = {}) {
  const redactor = () => new Redactor(secretRules(redactSchema.parse({}), env));
  const message = { headers: [], body: Buffer.from(text) };
  return [
    redactor().request('api', { method: 'POST', target: '/', ...message }),
    redactor().response({ key: 'k' }, { status: 200, ...message }),
  ].map(({ body }) => body.toString());
}

const secretOf = (data) => ({ apiVersion: 'v1', kind: 'Secret', data });

test.each([
  json({ dsn: `DefaultEndpointsProtocol=https;AccountName=a;AccountKey=${SECRET}==;EndpointSuffix=b` }),
  json({ dsn: `Endpoint=sb://a/;SharedAccessKeyName=b;SharedAccessKey=${SECRET}` }),
  json({ dsn: 'host=db user=app password=Planted dbname=shop' }),
  json({ dsn: 'Server=db;User Id=app;Pwd=PlantedWord;' }),
  `+++ b/.env\n+DB_PASSWORD=${SECRET}\n+export API_KEY="${SECRET}x"\n`,
  json({ env: [{ name: 'DB_PASSWORD', value: 'Planted' }] }),
  json({ env: [{ value: 'Plan"ted Planted', name: 'API_KEY' }] }),
  json({ applied: json({ env: [{ name: 'DB_PASSWORD', value: 'Planted' }] }) }),
  json({ Parameter: { Name: '/prod/db/password', Type: 'SecureString', Value: 'Planted' } }),
  json({ Parameter: { Name: '/prod/db', Type: 'SecureString', Value: 'Planted' } }),
  'env:\n  - name: DB_PASSWORD\n    value: "Planted"\n',
  'database:\n  password: Planted99\n',
  json({ Item: { password: { S: 'Planted' } } }),
  json({ secret_id: '841771dc-11c9-bbc7-bcac-Planted12345' }),
  json({ lease_duration: 0, data: { data: { stripe: SECRET } } }),
  json({ keys: [SECRET], root_token: `${SECRET}x` }),
  json({ results: [{ key: SECRET, actions: ['search'], indexes: ['*'] }] }),
  json(secretOf({ 'tls.key': btoa(SECRET), url: btoa('Planted') })),
  json({ ...secretOf({}), stringData: { url: 'Planted' } }),
  json({
    kind: 'SecretList',
    items: [{ metadata: { annotations: { applied: json(secretOf({ a: btoa('Planted') })) } } }],
  }),
  `kind: Secret\ndata:\n  url: ${btoa('Planted')}\ntype: Opaque\n`,
  'https://api.telegram.org/bot123456:Planted-0123456789abcdefgh/getMe',
  `https://hooks.slack.com/services/T0123456789/B0123456789/${SECRET}`,
  json({ dsn: 'Password=Planted word&more;Server=db' }),
  json({ dsn: 'jdbc:sqlserver://db;user=a;password={Planted;1};' }),
  json({ dsn: "host=db password='two Planted words'" }),
  json({ dsn: 'root:Planted@tcp(db:3306)/shop', url: 'mongodb://app:a@Planted2@db/shop' }),
  `[db]\npassword = "Planted99"\naws_secret_access_key = ${SECRET}\n`,
  `db = {'password': 'Planted99'}`,
  `users:\n  - password: ${SECRET} # live\n`,
  json({ args: ['--password', SECRET] }),
  `curl -H "X-Access: Bearer ${SECRET}"`,
  '<add key="DbPassword" value="Planted"/>',
  json({ env: [{ name: 'STRIPE_KEY', value: SECRET }], GH_PAT: `${SECRET}`.replace('7', '8') }),
  json({ password: { sensitive: true, type: 'string', value: 'Planted' } }),
  json({ items: [{ type: 'Opaque', data: { url: btoa('Planted') } }] }),
  json({ text: `data:\n  url: ${btoa('Planted')}\nkind: Secret\n` }),
  'kind: "Secret"\r\nstringData:\r\n  conf: |\r\n    Planted\r\n  url: Planted too\r\n',
  json({ name: 'projects/1/secrets/a/versions/1', payload: { data: btoa('Planted') } }),
  json({ value: 'Planted', id: 'https://a.vault.azure.net/secrets/a/1' }),
  `user:\n  client-key-data: ${btoa(SECRET)}\n`,
  json({ note: `use whsec_${SECRET}${SECRET}` }),
  json({ api_keys: [SECRET, `${SECRET}2`], secrets: { db: 'Planted99', more: { value: `${SECRET}3` } } }),
  json({ text: json({ apiKeys: [{ id: 'k1', key: SECRET }], tokens: { SS: [`${SECRET}2`] } }) }),
  `api_keys:\n  - ${SECRET}\nsecrets:\n  db: "Planted99"\n`,
  json([
    { name: 'DB_PASSWORD', val: 'Planted' },
    { id: 'password', value: 'Planted1' },
    { label: 'password', value: SECRET },
  ]),
  `<input name="csrf_token" type="hidden" value="${SECRET}">`,
  json({ url: 'amqp://app:a/Planted+b@mq/shop', dsn: `https://${SECRET}@o1.ingest.sentry.io/5` }),
])('no secret stays in %s', (text) => {
  for (const result of redacted(text)) {
    expect(result).not.toMatch(/Planted|UGxhbnRlZ/);
    if (text.startsWith('{')) expect(() => JSON.parse(result)).not.toThrow();
  }
});

test.each([
  'connect(host=host, password=password, api_key=os.environ["KEY"], token=self.token)',
  'password = sha256HashedPassword\ntoken = tokens[0]; secret = getSecret1(a)',
  'The password must have 8 characters. Send Bearer YOUR_ACCESS_TOKEN_HERE.',
  json({ CACHE_KEY: SECRET, key: SECRET }),
  'if (password==other) secret=$SECRET',
  'interface Login {\n  password: string;\n  apiKey: config.key,\n}\n',
  json({
    env: [
      { name: 'DB_PASSWORD', valueFrom: { secretKeyRef: { name: 'db', key: 'password' } } },
      { name: 'PORT', value: '80' },
    ],
  }),
  json({ kind: 'ConfigMap', data: { url: 'https://example.com' } }),
  json({
    secrets: ['db-creds-prod-01', 'STRIPE_KEY_2', 'default-token-x7k2p'],
    tokens: ['covid2019x'],
    max_tokens: 100,
  }),
  json({
    api_keys: [{ id: SECRET, name: 'ci' }],
    secrets: { next_cursor: SECRET, at: '2027-01-04T10:00:00Z' },
  }),
  json({ options: [{ label: 'Password', value: 'password' }] }),
  'http://localhost:4873/@shop/ui https://a.example:443/u/ann@b.example file://C:/Users/a@b https://ann.lee@git.example',
  json({ SecretId: 'prod/db/password' }),
  json({ lease_duration: 0, data: { data: { host: 'db.internal' } } }),
])('%s holds no secret', (text) => {
  expect(redacted(text)).toEqual([text, text]);
});

test("a Kubernetes Secret's data is still base64", () => {
  const [, answer] = redacted(json(secretOf({ password: btoa(SECRET) })));
  expect(atob(JSON.parse(answer).data.password)).toMatch(/^TOOLREEL_REDACTED_password_\w+$/);
});

test('a variable is a credential by its name and its value together', () => {
  const plain = {
    S3_KEY: 'reports/2027/q4.csv',
    PGPASSWORD: 'postgres',
    SSH_KEY: '/home/a/.ssh/id_ed25519',
    CACHE_KEY: SECRET,
    PWD: '/work/a1b2c3d4e5f6g7',
  };
  const text = Object.values(plain).join(' ');
  expect(redacted(text, plain)).toEqual([text, text]);
  expect(redacted(`a ${SECRET}`, { GH_PAT: SECRET })[1]).toBe('a TOOLREEL_REDACTED_gh_pat_1');
});

test.each([
  ['API_KEY_PROD', SECRET],
  ['GITHUB_TOKEN_2', SECRET],
  ['SECRET_KEY_BASE', SECRET],
  ['OPENAIKEY', SECRET],
  ['SHOP_KEY', 'kJhGfDsAqWeRtYuIoPlMnBvC'],
  ['SHOP_KEY', 'ab/Cd+9xYz12QrsT/uvW34=='],
  ['SHOP_KEY', 'a1b2c3d4:e5f6a7b8c9'],
])('%s=%s is a credential', (name, value) => {
  expect(redacted(`a ${value}`, { [name]: value })[1]).toMatch(/^a TOOLREEL_REDACTED_\w+$/);
});

test.each(['TOKEN_ADDRESS', 'SECRET_ID_NAME', 'API_KEY_ID', 'PAGE_TOKEN_2'])(
  '%s holds no credential',
  (name) => {
    expect(redacted(`a ${SECRET}`, { [name]: SECRET })[1]).toBe(`a ${SECRET}`);
  },
);

test('a file in base64 is searched, also in lines, and stays base64', () => {
  const start = '# The settings of the shop, as they are in production.\n';
  const whole = btoa(`${start}DB_PASSWORD=${SECRET}\n`);
  for (const content of [whole, whole.replace(/.{1,60}/g, '$&\n')]) {
    for (const result of redacted(json({ content })))
      expect(atob(JSON.parse(result).content)).toMatch(/^# The .*\nDB_PASSWORD=TOOLREEL_REDACTED_\w+\n$/);
    // An MCP server hands on an API's JSON as text.
    for (const result of redacted(json({ text: JSON.stringify({ content }) })))
      expect(atob(JSON.parse(JSON.parse(result).text).content)).toMatch(/=TOOLREEL_REDACTED_\w+\n$/);
  }
});

test('text that has been seen is never denied', () => {
  const seen = new SeenText();
  forAll(fc.tuple(fc.string(), fc.string({ minLength: 12 }), fc.string()), ([before, value, after]) => {
    seen.add(before + value + after);
    expect(seen.mayHold(value)).toBe(true);
  });
  expect(seen.mayHold(SECRET)).toBe(false);
});

test('megabytes of base64 in lines pass as they are', () => {
  const text = `${'/'.repeat(76)}\n`.repeat(100_000);
  expect(redacted(text).map((result) => result === text)).toEqual([true, true]);
});

test('a session header is hidden', () => {
  const request = { method: 'GET', target: '/', body: Buffer.alloc(0) };
  const redactor = new Redactor(secretRules(redactSchema.parse({}), {}));
  expect(redactor.request('api', { ...request, headers: [['X-Session', SECRET]] }).headers).toEqual([
    ['x-session', 'TOOLREEL_REDACTED_x_session_1'],
  ]);
});
