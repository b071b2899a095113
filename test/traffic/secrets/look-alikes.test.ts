import { expect, test } from 'vitest';
import { filesHolding, inTurn, recorded, statuses, texts, trajectory } from '../../support/proxy.js';

const echo = (request) => ({ url: request.url });
const withHeaders = (headers) => ['/x', { headers }];
const bearer = (token) => ['/me', { headers: { authorization: `Bearer ${token}` } }];
const inSession = (index, request) => {
  const [path, options] = [request].flat();
  return [`/_session/s${index}${path}`, options];
};

const DIFFERENT_CALLS = {
  'a boarding pass': ['/x?boarding_pass=BP-12345678', '/x?boarding_pass=BP-87654321'],
  'a flag about secrets': [0, 1].map((is_secret) => ['/find', { json: { is_secret } }]),
  'a file name with eyJ in it': ['/f/surveyJanuary.v2.pdf', '/f/surveyJanuary.v3.pdf'],
  'a coin to buy': ['So11111111111111111111111111', 'EPjFWdd5AufqSSqeM2qN1xzybapC'].map(
    (coin) => `/x?buy_token=${coin}`,
  ),
  'a card to charge': ['tok_visa_4242424242', 'tok_amex_3782822463'].map((card) => `/x?card_token=${card}`),
  'a function signature': ['/x?signature=transfer(address,uint256)', '/x?signature=approve(address,uint256)'],
  'a setting in a cookie': ['eu-west-1', 'us-east-1'].map((at) => withHeaders({ cookie: `region=${at}` })),
  'a repeated cookie': ['a=1; a=2', 'a=2'].map((cookie) => withHeaders({ cookie })),
  'a forwarded user': ['user-a', 'user-b'].map((user) => withHeaders({ 'x-forwarded-user': user })),
};

test('data that only looks like a credential stays in the key', async () => {
  const side = (which) =>
    inTurn(...Object.values(DIFFERENT_CALLS).map((pair, index) => inSession(index, pair[which])));
  const { replay } = await recorded(echo, side(0));
  const answered = statuses(await replay(side(1)));
  expect(Object.keys(DIFFERENT_CALLS).filter((_, index) => answered[index] !== 424)).toEqual([]);
});

test('answers that only look as if they held a credential replay unchanged', async () => {
  const bodies = [
    '{"file":"monkeyJumping.test.js","has_password":1,"day_pass":"unlimited","secret":"no"}',
    '{"href":"https://docs.example/x?api_key={api_key}","security":[{"api_key":["read"]}]}',
    '{"prompt":"user, password: ","next":"a","quoted":"\\"secret\\": ","then":"b"}',
    `${'aB3x'.repeat(9)}-sk-${'aB3x'.repeat(9)}\nhttp://db.example:5432,user-a@example.com`,
    `notes.json\0\0\0{"password":"x"}${'\0'.repeat(11)}`,
  ];
  const act = inTurn(...bodies.map((_, index) => `/${index}`));
  const { replay } = await recorded(({ url }, response) => response.end(bodies[Number(url.slice(1))]), act);
  expect(texts(await replay(act))).toEqual(bodies);
});

test('an id from a list never gets the answer of another id from it', async () => {
  const ids = ['3f2a9c1b7d4e5f60a1b2', '9e8d7c6b5a4f3e2d1c0b', '0a1b2c3d4e5f6a7b8c9d'];
  const handler = ({ url }) => (url === '/list' ? ids : { position: ids.indexOf(url.split('=')[1]) });
  const open =
    (...positions) =>
    async (proxy) => {
      const listed = (await proxy.send('/list')).json();
      return inTurn(...positions.map((position) => `/item?key=${listed[position]}`))(proxy);
    };
  const { replay } = await recorded(handler, open(0, 1));
  const result = await replay(open(2, 1, 0));
  expect(statuses(result)).toEqual([424, 200, 200]);
  expect(texts(result).slice(1)).toEqual(['{"position":1}', '{"position":0}']);
});

test('a key that the API shows on its own, and not in a list, is a secret', async () => {
  const act = async (proxy) => proxy.send(`/map?key=${(await proxy.send('/config')).json().maps}`);
  const { replay, project } = await recorded(() => ({ maps: '3f2a9c1b7d4e5f60a1b2' }), act);
  expect(filesHolding(project, ['3f2a9c1b7d4e5f60a1b2'])).toEqual([]);
  expect((await replay(act)).value.status).toBe(200);
});

test('a token that a login hands out under any name stays with its user across takes', async () => {
  const handler = (request) =>
    request.url === '/login'
      ? { ticket: `ticket-of-${request.json().user}-0123456789` }
      : { user: request.headers.authorization.split('-')[2] };
  const as = (user) => async (proxy) => {
    const { ticket } = (await proxy.send('/login', { json: { user, grant_type: 'password' } })).json();
    return (await proxy.send(...bearer(ticket))).json().user;
  };
  const { record, replay, project } = await recorded(handler, as('a'));
  await record(as('b'));
  expect((await replay(as('a'))).value).toBe('a');
  expect(filesHolding(project, ['ticket-of-'])).toEqual([]);
});

test('callers stay apart when only a token id, a signature or an account name tells them apart', async () => {
  const jwt = (claims, signature) =>
    `eyJhbGciOiJIUzI1NiJ9.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.${signature}`;
  const pairs = [
    ['a', 'b'].map((jti) => `Bearer ${jwt({ jti }, 'same')}`),
    ['good', 'forged'].map((signature) => `Bearer ${jwt({ sub: { toString: 1 }, a: 1 }, signature)}`),
    ['SharedKey accounta:c2lnbmF0dXJl', 'SharedKey accountb:c2lnbmF0dXJl'],
  ];
  const act = (order) =>
    inTurn(
      ...pairs.flatMap((pair, index) =>
        order.map((which) => inSession(index, [`/${index}`, { headers: { authorization: pair[which] } }])),
      ),
    );
  const handler = ({ headers }) => pairs.flat().indexOf(headers.authorization);
  const { replay } = await recorded(handler, act([0, 1]));
  expect(texts(await replay(act([0, 0, 1]))).join('')).toBe('001223445');
});

test('a page token deep in a body replays', async () => {
  const cursor = 'c8f3a91b7d2e4f60a1b2';
  const act = inTurn('/first', ['/list', { json: { paging: { token: cursor } } }]);
  const { replay } = await recorded(() => ({ next: cursor }), act);
  expect(statuses(await replay(act))).toEqual([200, 200]);
});

test('JSON stays JSON when a secret is a bare number, or follows an escape', async () => {
  const config = `redact: { fields: [account], patterns: ['[\\w.]+@example\\.com', '4\\d{15}', 'id=\\S+'] }`;
  const body =
    '{"ref":123456789012,"card":4111111111111111,"note":"to:\\nperson@example.com \\u003cother@example.com","q":"\\"id=7\\" x"}';
  const act = inTurn(['/find', { json: { ref: 123456789012 } }], '/card?account=123456789012');
  const { replay, project } = await recorded((_, response) => response.end(body), act, {
    'toolreel.yaml': config,
  });
  const hidden = expect.stringMatching(/^TOOLREEL_REDACTED_\w+$/);
  const answer = {
    ref: hidden,
    card: hidden,
    note: expect.stringMatching(/^to:\nTOOLREEL\w+ <TOOLREEL\w+$/),
    q: expect.stringMatching(/^"TOOLREEL\w+" x$/),
  };
  expect((await trajectory(project)).map(({ result }) => result)).toEqual([answer, answer]);
  expect(filesHolding(project, ['123456789012', '4111111111111111', '@example.com'])).toEqual([]);
  expect(statuses(await replay(act))).toEqual([200, 200]);
});

test('credentials in awkward places reach no file', async () => {
  const key = (n) => `ghp_Planted${n}${'a1'.repeat(14)}`;
  const typed = (type, body) => ['/find', { body, headers: { 'content-type': type } }];
  const part = (name, value, lead = '') =>
    typed(
      'multipart/form-data; boundary=b',
      `${lead}--b\r\nContent-Disposition: form-data; name=${name}\r\n\r\n${value}\r\n--b--\r\n`,
    );
  const requests = [
    ['/find', { json: { text: `the key:\n${key(1)}` } }],
    ['/find', { json: { link: `/next?note=use%20${key(2)}` } }],
    ['/find', { json: { headers: { Authorization: ['Bearer Planted3-0123456789'] } } }],
    typed('application/x-www-form-urlencoded', `use ${key(4)} when a=1`),
    typed('text/xml', '<a><password><![CDATA[x<Planted5]]></password></a>'),
    typed('text/xml', `<a password="it's Planted6"/>`),
    part('password', 'Planted7'),
    part('"password"', 'Planted8', 'preamble\r\n'),
    part('"private_key"', '-----BEGIN PRIVATE KEY-----\nPlanted9\n-----END PRIVATE KEY-----'),
    '/echo?api_key=Planted10+ab/cd==',
    '/preview',
    ['/find', { json: { xml: '<a secret="Planted12"/>' } }],
    typed('text/plain', '[INFO] sent <a secret="Planted13"/>'),
  ];
  const handler = ({ url }) =>
    url === '/preview' ? { preview_token: 'Planted11-0123456789' } : { seen: url.slice(14) };
  const { project, replay } = await recorded(handler, inTurn(...requests));
  const planted = requests.map((_, index) => `Planted${index + 1}`);
  expect(filesHolding(project, planted).filter((found) => found.startsWith('recordings'))).toEqual([]);
  expect(filesHolding(project, planted)).toEqual([]);
  const answered = statuses(await replay(inTurn(...requests)));
  // These are passwords, which come from no variable and log nobody in.
  expect(planted.filter((_, index) => answered[index] !== 200)).toEqual(
    [5, 6, 7, 8].map((n) => `Planted${n}`),
  );
});
