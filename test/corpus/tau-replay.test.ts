import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { send, startApi } from '../support/api.js';
import { CORPUS } from '../support/corpus.js';
import { makeProject } from '../support/project.js';
import { serve } from '../support/proxy.js';

const LEFT_OUT = ['think', 'calculate', 'transfer_to_human_agents'];
const DECLARED = `tools:
  cancel_reservation: { scope: [reservation_id], touches: [get_user_details, get_reservation_details, update_reservation_flights, update_reservation_baggages, update_reservation_passengers, book_reservation] }
  update_reservation_flights: { scope: [reservation_id], touches: [get_user_details, get_reservation_details, cancel_reservation, update_reservation_baggages, update_reservation_passengers, book_reservation] }
  update_reservation_baggages: { scope: [reservation_id], touches: [get_user_details, get_reservation_details, cancel_reservation, update_reservation_flights, update_reservation_passengers, book_reservation] }
  update_reservation_passengers: { scope: [reservation_id], touches: [get_reservation_details, cancel_reservation, update_reservation_flights, update_reservation_baggages] }
  book_reservation: { scope: [user_id] }
  send_certificate: { scope: [user_id], touches: [get_user_details, book_reservation] }
  get_user_details: {}
  get_reservation_details: {}
`;

const runs = JSON.parse(readFileSync(join(CORPUS, 'tau-airline/runs.json'), 'utf8')).map(
  ({ task_id, trial, traj }) => ({
    task: task_id,
    trial,
    // Call ids repeat, so a call is paired with the message after it.
    calls: traj
      .flatMap(({ tool_calls }, at) =>
        tool_calls ? [{ ...tool_calls[0].function, result: traj[at + 1].content }] : [],
      )
      .filter(({ name }) => !LEFT_OUT.includes(name)),
  }),
);

const sorted = (value) =>
  JSON.stringify(JSON.parse(value), (_, field) =>
    field?.constructor === Object ? Object.fromEntries(Object.entries(field).sort()) : field,
  );
const othersOf = (run) => runs.filter(({ task, trial }) => task === run.task && trial !== run.trial);
const nameOf = ({ task, trial }) => `without-${task}-${trial}`;

/** Runs `act` on sessions of one serving process, each on the recording that it names. */
async function withSessions(project, args, act) {
  const proxy = await serve(project, [...args, '--control-port', '0'], {
    env: { TOOLREEL_CONTROL_TOKEN: 't' },
  });
  const control = (path, options) =>
    send(proxy.urls['control API'], path, { headers: { authorization: 'Bearer t' }, ...options });
  await act(async (recording, calls, before = () => {}) => {
    const { id, url } = (await control('/sessions', { json: { recording } })).json();
    const answers = [];
    for (const call of calls) {
      before(call);
      answers.push(
        await send(url, `/${call.name}`, {
          body: call.arguments,
          headers: { 'content-type': 'application/json' },
        }),
      );
    }
    await control(`/sessions/${id}`, { method: 'DELETE' });
    return answers;
  });
  await proxy.stop();
}

test('three recorded trials replay the fourth with no wrong answer, and nearly as widely as serving blindly', async () => {
  let next;
  const api = await startApi((_, response) =>
    response.writeHead(next.startsWith('Error') ? 400 : 200).end(next),
  );
  const project = makeProject();
  await withSessions(project, ['record', '--upstream', api.url], async (session) => {
    for (const run of runs) {
      for (const other of othersOf(run)) {
        await session(nameOf(run), other.calls, ({ result }) => {
          next = result;
        });
      }
    }
  });
  api.stop();

  const replayable = runs.filter((run) => othersOf(run).some(({ calls }) => calls.length > 0));
  const figures = {
    calls: runs.flatMap(({ calls }) => calls).length,
    blind: 0,
    wrong: 0,
    undeclared: 0,
    declared: 0,
  };
  for (const run of runs) {
    const known = new Set(
      othersOf(run).flatMap(({ calls }) => calls.map((call) => call.name + sorted(call.arguments))),
    );
    figures.blind += run.calls.filter((call) => known.has(call.name + sorted(call.arguments))).length;
  }
  for (const [label, config] of [
    ['undeclared', ''],
    ['declared', DECLARED],
  ]) {
    project.write('toolreel.yaml', config);
    await withSessions(project, ['replay', nameOf(replayable[0])], async (session) => {
      for (const run of replayable) {
        const answers = await session(nameOf(run), run.calls);
        const firstMiss = answers.findIndex(({ status }) => status === 424);
        figures[label] += answers.filter(({ status }) => status !== 424).length;
        figures.wrong += answers
          .slice(0, firstMiss === -1 ? undefined : firstMiss)
          .filter(({ text }, at) => text !== run.calls[at].result).length;
      }
    });
  }
  console.log('tau-airline', figures);
  expect(figures.wrong).toBe(0);
  expect((figures.blind - figures.declared) / figures.calls).toBeLessThanOrEqual(0.02);
});
