import { expect, test } from 'vitest';
import { makeRecording } from '../../support/in-memory.js';

const slugOf = (text) =>
  text
    .toLowerCase()
    .match(/[a-z\d]+/g)
    .join('-');

/** It keeps one post. Another, which was there before, has a title as long as "Hello World". */
function blog(more = {}) {
  let post;
  return ({ method, path, body }) => {
    if (path === '/posts/old') return { id: 1, title: 'Other Words', length: 11 };
    if (method !== 'POST') return post;
    const { title, slug = slugOf(title) } = body;
    const derived = { slug, url: `/posts/${slug}`, title_upper: title.toUpperCase(), length: title.length };
    post = { id: 5, title, ...derived, word_count: title.split(' ').length, ...more };
    return post;
  };
}

const posting =
  (title, more = {}) =>
  async (send) => {
    const { url } = await send('POST /posts', { title, ...more });
    await send(`GET ${url}`);
    await send('GET /posts/old');
  };

async function recorded(api, ...agents) {
  const recording = makeRecording({ tools: { 'POST /posts': { ignore: ['title'] } } });
  for (const agent of agents) await recording.record(api, agent);
  return recording;
}

test.each([
  ['Hello World', 'A new day, at last!'],
  ['Quarterly results are in', 'Up'],
])('what the API derives from "%s" follows "%s"', async (first, second) => {
  const recording = await recorded(blog(), posting(first));
  const live = await makeRecording().record(blog(), posting(second));
  expect((await recording.replay(posting(second))).answers).toEqual(live);
});

test('the recorded slug misses once the session has its own', async () => {
  const recording = await recorded(blog(), posting('Hello World'));
  const { miss } = await recording.replay(async (send) => {
    await send('POST /posts', { title: 'Good Day' });
    await send('GET /posts/hello-world');
  });
  expect(miss).toBeDefined();
});

test('takes that differ only in what was derived agree', async () => {
  const onlyPosting = (send) => send('POST /posts', { title: 'Good morning all' });
  const recording = await recorded(blog(), posting('Hello World'), onlyPosting);
  expect((await recording.replay(posting('So long'))).answers[1]).toMatchObject({
    slug: 'so-long',
    length: 7,
  });
});

test('a value that only looks derived stays', async () => {
  const more = { status: 'PAYMENT FAILED', type: 'payment_failed', views: 14 };
  const recording = await recorded(blog(more), posting('Payment failed', { slug: 'payment-failed' }));
  const [post] = (await recording.replay(posting('Card declined', { slug: 'payment-failed' }))).answers;
  expect(post).toMatchObject({ ...more, slug: 'payment-failed', title_upper: 'CARD DECLINED' });
});

test('a slug or a length that APIs would work out in different ways stays as recorded', async () => {
  const recording = await recorded(blog(), posting('Hello World'));
  const [post] = (await recording.replay(posting('Café & tea'))).answers;
  expect(post).toMatchObject({ title: 'Café & tea', slug: 'hello-world', length: 11 });
});

test('each row of a bulk write reads its own ignored text back', async () => {
  const recording = makeRecording({ tools: { 'POST /rows': { ignore: ['rows.*.note'] } } });
  const rowsOf = (word) => Array.from({ length: 1500 }, (_, id) => ({ id, note: `${word}${id}` }));
  const agent = (word) => (send) => send('POST /rows', { rows: rowsOf(word) });
  await recording.record(({ body }) => body, agent('first'));
  expect((await recording.replay(agent('second'))).answers).toEqual([{ rows: rowsOf('second') }]);
});
