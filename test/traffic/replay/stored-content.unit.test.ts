import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { makeRecording, Reply, sending } from '../../support/in-memory.js';

const tagOf = (text) => `"${createHash('md5').update(text).digest('hex')}"`;
const entry = (key, text) => ({ key, etag: tagOf(text), size: text.length });

function store(objects = {}) {
  return ({ method, path, body }) => {
    const key = path.slice('/files/'.length);
    if (!key) return Object.entries(objects).map(([name, text]) => entry(name, text));
    if (method === 'PUT') objects[key] = body;
    const headers = { etag: tagOf(objects[key]), 'accept-ranges': 'bytes' };
    if (method === 'HEAD') headers['content-length'] = String(objects[key].length);
    return new Reply(200, method === 'GET' ? objects[key] : undefined, headers);
  };
}

const config = { tools: { put: { http: 'PUT /files/{name}', ignore: ['body'] } } };
const storing = (text, ...reads) => sending(['PUT /files/new.txt', text], ...reads);

test('a reworded file has its own size and digest, and another file of the recorded size keeps that', async () => {
  const recording = makeRecording(config);
  await recording.record(
    store({ 'old.txt': 'Other thing' }),
    storing('Sales rose.', 'GET /files/', 'HEAD /files/new.txt'),
  );
  let head;
  const { answers } = await recording.replay(async (send) => {
    await storing('Up.', 'GET /files/', 'HEAD /files/new.txt')(send);
    head = send.headers;
  });
  expect(answers[1]).toEqual([entry('old.txt', 'Other thing'), entry('new.txt', 'Up.')]);
  expect(head).toMatchObject({ etag: tagOf('Up.'), 'content-length': '3' });
});

test('takes that stored texts of other lengths agree', async () => {
  const recording = makeRecording(config);
  await recording.record(store({ a: 'first' }), storing('Sales rose.', 'GET /files/', 'GET /files/a'));
  await recording.record(store({ a: 'first' }), storing('Sales went up a lot.', 'GET /files/'));
  const { answers } = await recording.replay(storing('Up.', 'GET /files/', 'GET /files/a'));
  expect(answers.slice(1)).toEqual([[entry('a', 'first'), entry('new.txt', 'Up.')], 'first']);
});

test('a listing gives the length that an object has once its secret is hidden', async () => {
  const recording = makeRecording();
  const agent = sending('GET /files/', 'GET /files/app.env');
  await recording.record(store({ 'app.env': 'DB_PASSWORD=made-up-Zq81xLw0pT5v\n', a: 'first' }), agent);
  const [listing, text] = (await recording.replay(agent)).answers;
  expect(text).toContain('TOOLREEL_REDACTED');
  expect(listing.map(({ size }) => size)).toEqual([text.length, 5]);
});

test.each([
  ['in base64', (text) => text, btoa],
  ['out of base64', btoa, atob],
  ['trimmed', (text) => `${text}\n`, (text) => text.trim()],
  ['with a line break after it', (text) => text, (text) => `${text}\n`],
])('a text that the API gives back %s is the one that was sent', async (_, asSent, asStored) => {
  for (const recorded of ['Add notes', 'Switching to green now']) {
    const recording = makeRecording({ ignore: ['message'] });
    const saving = (text) => sending(['POST /notes', { message: asSent(text) }]);
    await recording.record(({ body }) => ({ note: { message: asStored(body.message) } }), saving(recorded));
    const { answers } = await recording.replay(saving('Green goes live'));
    expect(answers).toEqual([{ note: { message: asStored(asSent('Green goes live')) } }]);
  }
});

test('tune sees free text through base64, and a branch that a commit makes', async () => {
  const recording = makeRecording();
  const committing = (new_branch, text) =>
    sending(['POST /contents/a.md', { new_branch, content: btoa(text) }]);
  const api = () => new Reply(201, { path: 'a.md' });
  await recording.record(api, committing('fix-35da3ce6', 'Raise the limit.'));
  await recording.record(api, committing('fix-d0b6c98a', 'Wait a little longer.'));
  const { patch } = await recording.tune();
  expect(patch.tools['POST /contents/a.md'].ignore.sort()).toEqual(['content', 'new_branch']);
});

test('a name with a slash is followed into a link that holds another made-up name', async () => {
  const recording = makeRecording({ ignore: ['branch', 'file'] });
  const committing = (id) =>
    sending(['POST /commits', { branch: `bot/fix-${id}`, file: `notes-${id}.markdown` }]);
  await recording.record(({ body }) => ({ url: `/src/${body.branch}/${body.file}` }), committing('3f9a'));
  expect((await recording.replay(committing('7c1e'))).answers).toEqual([
    { url: '/src/bot/fix-7c1e/notes-7c1e.markdown' },
  ]);
});

test('a stored JSON document with one reworded field has the size of the whole', async () => {
  const recording = makeRecording({ ignore: ['text'] });
  const api = ({ body }) => entry('a.json', JSON.stringify(body));
  await recording.record(api, sending(['PUT /files/a.json', { text: 'Sales rose.' }]));
  const { answers } = await recording.replay(sending(['PUT /files/a.json', { text: 'Up.' }]));
  expect(answers).toEqual([entry('a.json', '{"text":"Up."}')]);
});
