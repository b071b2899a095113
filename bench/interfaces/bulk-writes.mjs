import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { request } from 'undici';
import { project, session } from './measure.mjs';
import { JSON_TYPE, range, startApi } from './traffic.mjs';

/** Writes rows whose notes are ignored, and reads one of them back by the id that it was given. */
function importing(count, noteOf, read) {
  return async ({ url }) => {
    const text = 'A passage about the row and what it holds';
    const sent = range(count).map((n) => ({ name: `Row ${n}`, size: n % 100, text, note: noteOf() }));
    const body = JSON.stringify({ rows: sent });
    const written = await request(`${url}/rows`, { method: 'POST', headers: JSON_TYPE, body });
    const { rows } = await written.body.json();
    assert.deepEqual(
      rows.map(({ id: _id, ...row }) => row),
      sent,
    );
    assert.deepEqual(await (await request(`${url}/rows/${rows[read].id}`)).body.json(), rows[read]);
  };
}

/** The replay reads a row that only the older take has, so all its ids and notes must be renamed. */
async function twoTakes(count, recordedNote) {
  let rows;
  const shop = await startApi((body, { method, url }) => {
    if (method === 'GET') return JSON.stringify(rows.find(({ id }) => url.endsWith(id)));
    rows = JSON.parse(body).rows.map((row) => ({ id: randomUUID(), ...row }));
    return JSON.stringify({ rows });
  });
  const dir = project({ upstreams: { shop }, ignore: ['rows.note'] });
  for (const read of [1, 2]) await session(dir, ['record'], importing(count, recordedNote, read));
  return session(dir, ['replay'], importing(count, newNote, 1));
}

const newNote = () => `Imported ${randomUUID()}`;

async function measure(size) {
  const same = newNote();
  return {
    'Two takes of a write of N rows, each with its own ignored text: replay': await twoTakes(size, newNote),
    'The same, recorded with one text in all rows: replay': await twoTakes(size, () => same),
  };
}

export const benchmarks = { 'bulk-writes': { size: 1000, measure } };
