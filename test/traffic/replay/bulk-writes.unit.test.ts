import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { makeRecording } from '../../support/in-memory.js';

/** Enough for a write to count as a bulk one. */
const ROWS = 1100;
const recordingOfRows = () => makeRecording({ ignore: ['rows.note'] });

/** Only a later read shows a note in capitals, or in base64. */
function table(idOf = (n) => `row-${n}`, shown = (row) => row) {
  let rows;
  return ({ method, path, body }) => {
    if (method === 'POST') {
      rows = body.rows.map((row, n) => ({ id: idOf(n), ...row }));
      return { rows: rows.map(shown) };
    }
    const { id, note } = rows.find((row) => path.endsWith(`/${row.id}`));
    return { id, note, heading: note.toUpperCase(), content: btoa(note) };
  };
}

const importing =
  (noteOf, read = 5, count = ROWS) =>
  async (send) => {
    const sent = Array.from({ length: count }, (_, n) => ({ name: `Row ${n}`, note: noteOf(n) }));
    const { rows } = await send('POST /rows', { rows: sent });
    await send(`GET /rows/${rows[read].id}`);
  };

test('one recorded text in every row becomes the own text of each', async () => {
  const recording = recordingOfRows();
  await recording.record(
    table(),
    importing(() => 'OK'),
  );
  const { answers } = await recording.replay(importing((n) => `Own ${n}`));
  expect(answers[0].rows.map(({ note }) => note)).toEqual(Array.from({ length: ROWS }, (_, n) => `Own ${n}`));
  expect(answers[1].note).toBe('Own 5');
});

test.each([5, 6])(
  'the forms of a bulk text that only one take shows follow the session: row %i',
  async (read) => {
    const recording = recordingOfRows();
    const noteBy = (who) => (n) => `Imported by ${who} as line ${n}`;
    await recording.record(
      table(() => randomUUID()),
      importing(noteBy('Margaret'), 5),
    );
    await recording.record(
      table(() => randomUUID()),
      importing(noteBy('Theodore'), 6),
    );
    const { answers } = await recording.replay(importing(noteBy('Winifred'), read));
    const note = noteBy('Winifred')(read);
    expect(answers[1]).toEqual({
      id: answers[0].rows[read].id,
      note,
      heading: note.toUpperCase(),
      content: btoa(note),
    });
  },
);

test.each([
  ['beside its text', (row) => ({ ...row, note_length: row.note.length })],
  ['in place of its text', ({ id, note }) => ({ id, note_length: note.length })],
])('of texts that were equally long, each has its own length %s', async (_where, shown) => {
  const recording = recordingOfRows();
  await recording.record(
    table(undefined, shown),
    importing((n) => `Note ${n}`, 0, 3),
  );
  const { answers } = await recording.replay(importing((n) => 'x'.repeat(n + 1), 0, 3));
  expect(answers[0].rows.map(({ note_length }) => note_length)).toEqual([1, 2, 3]);
});

const withLength = (row) => ({ ...row, note_length: row.note.length });
const ownNote = (n) => `The note of row ${'x'.repeat(n)}`;

/** Gives the replayed answers to a write of three rows and to reads of them, and those of the API itself. */
async function replayedAndLive({ recorded, sent = ownNote, shown = (row) => row, isReversed = false }) {
  let rows;
  const api = ({ method, path, body }) => {
    if (method === 'POST') rows = body.rows.map((row, n) => shown({ id: `row-${n}`, note: null, ...row }));
    if (path === '/rows') return { rows: method === 'GET' || isReversed ? rows.toReversed() : rows };
    return rows.find(({ id }) => path.endsWith(id));
  };
  const play = async (noteOf, send) => {
    const body = { rows: [0, 1, 2].map((n) => ({ name: `Row ${n}`, note: noteOf(n) })) };
    const answers = [await send('POST /rows', body)];
    for (const path of ['/rows/row-0', '/rows/row-1', '/rows']) answers.push(await send(`GET ${path}`));
    return answers;
  };
  const recording = recordingOfRows();
  await recording.record(api, (send) => play(recorded, send));
  let answers;
  await recording.replay(async (send) => {
    answers = await play(sent, (line, body) => send(line, body).catch(() => 'missed'));
  });
  const live = await play(sent, (line, body) => {
    const [method, path] = line.split(' ');
    return api({ method, path, body });
  });
  return [answers, live];
}

test.each([
  ['a later list has another order', { recorded: () => 'OK' }],
  [
    'only one of equally long texts changes',
    {
      recorded: (n) => `Note ${n}`,
      sent: (n) => (n === 1 ? 'A longer one' : `Note ${n}`),
      shown: withLength,
    },
  ],
  [
    'one row was recorded without a text',
    { recorded: (n) => (n === 0 ? undefined : `Recorded as number ${n}`) },
  ],
])('each row keeps its own values when %s', async (_when, scenario) => {
  const [answers, live] = await replayedAndLive(scenario);
  expect(answers).toEqual(live);
});

test.each([
  ['no row was recorded with a text', { recorded: () => undefined }],
  ['the answer to the write has another order', { recorded: () => 'OK', isReversed: true }],
  [
    'lengths come back in another order',
    {
      recorded: (n) => `Note ${n}`,
      isReversed: true,
      shown: ({ id, name, note }) => ({ id, name, note_length: note.length }),
    },
  ],
  [
    'each row shows the one recorded text twice',
    { recorded: () => 'The nightly import', shown: (row) => ({ ...row, summary: row.note }) },
  ],
])('no row gets the values of another when %s', async (_when, scenario) => {
  const [answers, live] = await replayedAndLive(scenario);
  expect(answers).toEqual(live.map((answer, at) => (answers[at] === 'missed' ? 'missed' : answer)));
});
