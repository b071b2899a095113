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
