import { execFileSync } from 'node:child_process';
import { brotliCompressSync, gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { bodyBytes } from '../../../src/traffic/recordings/stored-body.js';
import { editThroughArchives, isArchiveStandIn } from '../../../src/traffic/secrets/archives/archives.js';
import { holdsPlaceholder } from '../../../src/traffic/secrets/placeholder.js';
import { makeRecording, Reply, sending } from '../../support/in-memory.js';

const SECRET = 'Zq8vN2xLr7Tp4Kd9Wm3B';
const FILES = {
  'app/readme.txt': `${'Hello. '.repeat(100)}${SECRET}`,
  'app/.env': `API_KEY=${SECRET}\n`,
  'app/z': 'last',
};

// Python packs and unpacks, and checks every checksum. Its zip goes to a pipe, so the sizes follow the data.
const python = (script, input) =>
  execFileSync('python3', ['-c', `import io,json,sys,tarfile,zipfile\n${script}`], { input });
const FORMATS = {
  zip: {
    pack: `
with zipfile.ZipFile(sys.stdout.buffer, 'w', zipfile.ZIP_DEFLATED) as z:
  for name, text in json.load(sys.stdin).items(): z.writestr(name, text)`,
    unpack: `
z = zipfile.ZipFile(io.BytesIO(sys.stdin.buffer.read()))
print(json.dumps({name: z.read(name).decode() for name in z.namelist()}))`,
  },
  'tar.gz': {
    pack: `
with tarfile.open(fileobj=sys.stdout.buffer, mode='w|gz') as t:
  for name, text in json.load(sys.stdin).items():
    info = tarfile.TarInfo(name); info.size = len(text); t.addfile(info, io.BytesIO(text.encode()))`,
    unpack: `
t = tarfile.open(fileobj=io.BytesIO(sys.stdin.buffer.read()))
print(json.dumps({one.name: t.extractfile(one).read().decode() for one in t}))`,
  },
};

// With no room in the ordinary fields, Python writes every size and offset as ZIP64.
FORMATS.ZIP64 = {
  ...FORMATS.zip,
  pack: `zipfile.ZIP64_LIMIT = zipfile.ZIP_FILECOUNT_LIMIT = 0${FORMATS.zip.pack}`,
};

test.each(Object.keys(FORMATS))(
  'a %s is kept without its secret, still opens, and replays as an upload',
  async (format) => {
    const { pack, unpack } = FORMATS[format];
    const archive = python(pack, JSON.stringify(FILES));
    const recording = makeRecording();
    const agent = sending('GET /backup', ['PUT /backup', archive]);
    const [live] = await recording.record(({ method }) => (method === 'GET' ? archive : {}), agent);
    expect(live).toEqual(archive);

    const { answers, miss } = await recording.replay(sending('GET /backup'));
    expect(miss).toBeUndefined();
    const redacted = {
      ...FILES,
      'app/readme.txt': expect.stringMatching(/^(Hello\. ){100}TOOLREEL_REDACTED_\w+$/),
      'app/.env': expect.stringMatching(/^API_KEY=(TOOLREEL_|VE9PTFJFRUx)[\w=]+\n$/),
    };
    for (const bytes of [answers[0], bodyBytes(recording.takes[0].calls[1].request)]) {
      expect(JSON.parse(python(unpack, bytes))).toEqual(redacted);
      expect(holdsPlaceholder({ headers: [], body: bytes })).toBe(true);
    }
    expect(
      (await recording.replay(sending('GET /backup', ['PUT /backup', answers[0]]))).miss,
    ).toBeUndefined();
  },
);

const inLines = (base64) => base64.replace(/.{76}/g, '$&\n');
const CARRIERS = {
  JSON: [
    (base64) => JSON.stringify({ file: base64 }).replaceAll('/', '\\/'),
    (text) => JSON.parse(text).file,
  ],
  lines: [(base64) => JSON.stringify({ file: inLines(base64) }), (text) => JSON.parse(text).file],
  'a data URL': [(base64) => `data:application/zip;base64,${base64}`, (text) => text.split(',')[1]],
  'a form': [
    (file) => String(new URLSearchParams({ file })),
    (text) => new URLSearchParams(text).get('file'),
  ],
};

test.each([
  ['zip', 'JSON'],
  ['zip', 'a data URL'],
  ['tar.gz', 'a form'],
  ['tar', 'lines'],
])('a %s in base64 in %s is kept without its secret, and replays as an upload', async (format, carrier) => {
  const { pack, unpack } = FORMATS[format] ?? FORMATS['tar.gz'];
  const [wrap, unwrap] = CARRIERS[carrier];
  const packed = python(pack, JSON.stringify(FILES));
  const body = Buffer.from(wrap((format === 'tar' ? gunzipSync(packed) : packed).toString('base64')));
  const recording = makeRecording();
  await recording.record(({ method }) => (method === 'GET' ? body : {}), sending('GET /a', ['PUT /a', body]));
  const [download, upload] = recording.takes[0].calls;
  const kept = bodyBytes(download.response);
  for (const bytes of [kept, bodyBytes(upload.request)]) {
    const files = String(python(unpack, Buffer.from(unwrap(String(bytes)), 'base64')));
    expect(files).toContain('Hello. TOOLREEL_REDACTED_');
    expect(files).not.toContain(SECRET);
  }
  expect((await recording.replay(sending('GET /a', ['PUT /a', kept]))).miss).toBeUndefined();
});

test.each([
  ['YAML', 'file: !!binary |\n  ', '\n  ', '\nnext: 1\n'],
  ['a mail', 'Content-Transfer-Encoding: base64\r\n\r\n', '\r\n', '\r\n--part--\r\n'],
  ['a log', 'attachment_number_one\n', '\n', '\n\nThe end\n'],
  ['JSON inside JSON', '{"text":"{\\"file\\":\\"', '\\\\n', '\\\\n\\"}"}'],
  ['XML', '<file>', '&#xD;&#xA;', '</file>'],
])(
  'an archive in lines of base64 in %s loses its secret, wherever its last line ends',
  (_, before, lineBreak, after) => {
    const hide = (file) =>
      file.includes(SECRET) ? Buffer.from(String(file).replace(SECRET, 'hidden')) : file;
    for (let length = 100; length < 157; length++) {
      const rest = '.'.repeat(length);
      const lines = gzipSync(rest + SECRET, { level: 0 })
        .toString('base64')
        .match(/.{1,76}/g);
      const kept = String(editThroughArchives(Buffer.from(before + lines.join(lineBreak) + after), hide));
      expect([kept.slice(0, before.length), kept.slice(-after.length)]).toEqual([before, after]);
      const base64 = kept.slice(before.length, -after.length).replaceAll(lineBreak, '');
      expect(String(gunzipSync(Buffer.from(base64, 'base64')))).toBe(`${rest}hidden`);
    }
  },
);

test('no piece of a zip is kept from which a secret can be unpacked', async () => {
  const zip = python(FORMATS.zip.pack, JSON.stringify(FILES));
  const [second, third] = ['app/.env', 'app/z'].map((name) => zip.indexOf(name) - 30);
  const range = (start, end) =>
    new Reply(206, zip.subarray(start, end), { 'content-range': `bytes ${start}-${end - 1}/${zip.length}` });
  const answers = {
    tail: range(third, zip.length),
    header: range(second, second + 38),
    data: range(second + 38, third),
    cut: zip.subarray(0, third),
  };
  const recording = makeRecording();
  const asked = Object.keys(answers).map((piece) => `GET /zip?${piece}`);
  const waiting = Object.values(answers);
  await recording.record(() => waiting.shift(), sending(...asked));
  expect(recording.takes[0].calls.map(({ request }) => request.url)).toEqual(['/zip?tail', '/zip?header']);
});

test('an archive with no secret keeps its bytes, and so does a broken one', async () => {
  const clean = gzipSync('nothing to hide');
  for (const bytes of [clean, clean.subarray(0, 14), Buffer.from('PK\x03\x04\xff..PK\x05\x06', 'latin1')]) {
    const recording = makeRecording();
    await recording.record(() => bytes, sending('GET /file'));
    expect((await recording.replay(sending('GET /file'))).answers).toEqual([bytes]);
  }
});

test("an archive in an archive in a form is searched, and the agent's same upload replays", async () => {
  const [before, after] = [
    '--b\r\ncontent-disposition: form-data; name="f"; filename="a.gz"\r\n\r\n',
    '\r\n--b--\r\n',
  ];
  const form = Buffer.concat([
    Buffer.from(before),
    gzipSync(gzipSync(`{"password":"${SECRET}"}`)),
    Buffer.from(after),
  ]);
  const recording = makeRecording();
  await recording.record(() => ({}), sending(['POST /files', form]));
  const kept = bodyBytes(recording.takes[0].calls[0].request).subarray(before.length, -after.length);
  expect(String(gunzipSync(gunzipSync(kept)))).toMatch(/^\{"password":"TOOLREEL_REDACTED_\w+"\}$/);
  expect((await recording.replay(sending(['POST /files', form]))).miss).toBeUndefined();
});

test('a weak password in an uploaded archive matches itself, and no other', async () => {
  const uploading = (password) => sending(['PUT /backup', gzipSync(JSON.stringify({ password }))]);
  const recording = makeRecording();
  await recording.record(() => ({}), uploading('hunter2abc'));
  const replays = [
    await recording.replay(uploading('hunter2abc')),
    await recording.replay(uploading('hunter3abc')),
  ];
  expect(replays.map(({ miss }) => miss?.reason)).toEqual([undefined, 'new']);
});

test('archives that are nested too deep to search are not kept', async () => {
  const nested = Array.from({ length: 12 }).reduce((inner) => gzipSync(inner), Buffer.from(SECRET));
  expect(isArchiveStandIn(editThroughArchives(nested, (file) => file))).toBe(true);
  const recording = makeRecording();
  const answers = { '/file': nested, '/json': { file: nested.toString('base64') }, '/other': {} };
  await recording.record(({ path }) => answers[path], sending('GET /file', 'GET /json', 'GET /other'));
  expect(recording.takes[0].calls.map(({ request }) => request.url)).toEqual(['/other']);
});

test('a package keeps its sample password and so its checksum, but not the credential of the caller', async () => {
  const sample = gzipSync(JSON.stringify({ password: SECRET }));
  const recording = makeRecording();
  const headers = { authorization: 'Bearer k7Hs02LmQx9ZtV41' };
  const paths = ['/pg/-/pg-8.1.0.tgz', '/packages/a/b/pg-1.0-py3-none-any.whl', '/own/-/own-1.0.0.tgz'];
  await recording.record(
    ({ path }) => new Reply(200, path.startsWith('/own') ? gzipSync(headers.authorization) : sample),
    sending(...[...paths, '/backups/db-1.2.3.tgz'].map((path) => [`GET ${path}`, undefined, { headers }])),
  );
  const [npm, wheel, own, backup] = recording.takes[0].calls.map(({ response }) => bodyBytes(response));
  expect([npm, wheel]).toEqual([sample, sample]);
  expect(gunzipSync(own).toString()).toMatch(/^Bearer TOOLREEL_REDACTED/);
  expect(gunzipSync(backup).toString()).not.toContain(SECRET);
});

const counting = (from) => Array.from({ length: 400 }, (_, at) => (from + at) ** 2).join(' ');

test.each([
  ['gzip', gzipSync, `api_key=${SECRET}`, [0, 1, 2], [0]],
  ['br', brotliCompressSync, `api_key=${SECRET}`, [0, 1, 2], [0]],
  [undefined, gzipSync, `api_key=${SECRET}`, [0, 1, 2], [0]],
  ['gzip', gzipSync, 'no secret', [0, 1, 2], [0, 1, 2]],
  ['gzip', gzipSync, 'no secret', [1, 0], [0]],
  ['gzip', gzipSync, `api_key=${SECRET}`, [1, 0], []],
  [undefined, gzipSync, 'no secret', [2, 0, 1], [2, 0, 1]],
])(
  'of the 206 parts of a body in %s, those that would let a secret be decoded miss (%#)',
  async (encoding, compress, middle, order, kept) => {
    const whole = compress(`${counting(0)}\n${middle}\n${counting(400)}`);
    const size = Math.ceil(whole.length / 3);
    const part = (at) => whole.subarray(at * size, (at + 1) * size);
    const api = ({ headers }) => {
      const at = Number(/\d+/.exec(headers.range)[0]) / size;
      const range = `bytes ${at * size}-${at * size + part(at).length - 1}/${whole.length}`;
      return new Reply(206, part(at), {
        'content-range': range,
        ...(encoding && { 'content-encoding': encoding }),
      });
    };
    const asking = (places) =>
      sending(...places.map((at) => ['GET /log', undefined, { headers: { range: `bytes=${at * size}-` } }]));
    const recording = makeRecording();
    expect(await recording.record(api, asking(order))).toEqual(order.map(part));
    expect(recording.takes[0].calls.map(({ response }) => bodyBytes(response))).toEqual(kept.map(part));
    expect((await recording.replay(asking(kept))).answers).toEqual(kept.map(part));
  },
);
