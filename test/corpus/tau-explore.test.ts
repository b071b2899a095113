import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { makeProject } from '../support/project.js';
import { AIRLINE, caseOf, runs, saidIn } from './airline.js';

const { serveAirline } = await import(join(AIRLINE, 'api.mjs'));
const RUNS = [0, 1, 2, 3];
/** Each run takes its turn as the one that is recorded, or left out. All turns take minutes, so they are asked for. */
const TURNS = process.env.ALL_FIGURES ? { 1: RUNS, 3: RUNS } : { 1: [0, 1], 3: [1] };
/** In this task every run passes, and the customer has this reservation. */
const STABLE = { task: '42', reservation: '3RK2T9' };

// It repeats a published run: trial n takes the nth of $RUNS, round and round.
const AGENT = `set -- $RUNS
shift $((TOOLREEL_TRIAL % $#))
call() { curl -s -o /dev/null -H 'content-type: application/json' --data-binary "$2" "$TOOLREEL_URL/$1"; }
. "published/$TOOLREEL_CASE-$1.sh"
[ "$CANCELS" != "$TOOLREEL_CASE" ] || call cancel_reservation '{"reservation_id":"${STABLE.reservation}"}'
`;
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

function scriptOf({ traj }) {
  const calls = traj
    .flatMap(({ tool_calls }) => tool_calls ?? [])
    .filter(({ function: { name } }) => name !== 'think' && name !== 'calculate')
    .map(({ function: { name, arguments: args } }) => `call ${name} ${quoted(args)}`);
  return [...calls, `printf %s ${quoted(JSON.stringify(saidIn(traj)))}`].join('\n');
}

function airlineProject(api, more = {}) {
  const project = makeProject({
    'agent.sh': AGENT,
    'toolreel.yaml': {
      agent: ['sh', 'agent.sh'],
      manifest: join(AIRLINE, 'tools.json'),
      upstreams: { api: { url: api.url, sandbox: true } },
      setup: ['curl', '-sf', '-X', 'POST', `${api.url}/_reset`],
      tools: { transfer_to_human_agents: { readOnly: true, ignore: ['summary'] } },
      ...more,
    },
  });
  for (const run of runs) {
    project.write(`evals/cases/${run.task_id}.yaml`, caseOf(run.info.task));
    project.write(`published/${run.task_id}-${run.trial}.sh`, scriptOf(run));
  }
  const toolreel = (line, repeated = RUNS, env = {}) =>
    project.run(line.split(' '), { env: { RUNS: repeated.join(' '), ...env } });
  return {
    ...project,
    toolreel,
    /** By `task run`: whether it passed. */
    async passes(out, repeated, flags = '') {
      await toolreel(`run --out ${out} --trials ${repeated.length}${flags}`, repeated);
      await toolreel(`grade ${out}`);
      const rows = project.read(`${out}/results.jsonl`).trim().split('\n').map(JSON.parse);
      return rows.map((row): [string, boolean] => [
        `${row.case} ${repeated[row.trial]}`,
        row.verdict === 'pass',
      ]);
    },
    async explore() {
      const before = api.calls;
      expect(await toolreel('explore --yes')).toMatchObject({ code: 0 });
      return api.calls - before;
    },
  };
}

function copyTakes(from, to) {
  const isTaken = (path) => !path.endsWith('/explored');
  if (existsSync(from.path('recordings')))
    cpSync(from.path('recordings'), to.path('recordings'), { recursive: true, filter: isTaken });
}

function figuresOf(replayed, live, calls) {
  const good = replayed.filter(([run]) => live.get(run));
  if (process.env.SHOW_FIGURES)
    console.log(
      'lost',
      good
        .filter(([, passed]) => !passed)
        .map(([run]) => run)
        .join(),
    );
  return {
    passLive: good.length,
    stillPass: good.filter(([, passed]) => passed).length,
    falsePasses: replayed.filter(([run, passed]) => passed && !live.get(run)).length,
    callsPerCase: Math.round(calls / 25),
  };
}

test('after explore, the runs that pass live pass in replay, and a baseline tells a worse agent from the same', async () => {
  const api = await serveAirline();
  onTestFinished(() => api.close());
  const recorded = RUNS.map(() => airlineProject(api));
  const live = new Map();
  for (const run of RUNS)
    for (const [name, passed] of await recorded[run].passes('live', [run], ' --record'))
      live.set(name, passed);

  for (const takes of [1, 3]) {
    const replayed = [];
    let calls = 0;
    for (const run of TURNS[takes]) {
      const others = RUNS.filter((other) => other !== run);
      const project = takes === 1 ? recorded[run] : airlineProject(api);
      if (takes === 3) for (const other of others) copyTakes(recorded[other], project);
      calls += await project.explore();
      const before = api.calls;
      replayed.push(...(await project.passes('replayed', takes === 1 ? others : [run])));
      expect(api.calls).toBe(before);
    }
    const figures = figuresOf(replayed, live, calls / TURNS[takes].length);
    console.log(`tau-airline, ${takes} take(s) and explore`, figures);
    expect(figures.falsePasses).toBe(0);
    expect(figures.stillPass / figures.passLive).toBeGreaterThanOrEqual(0.85);
    expect(figures.callsPerCase).toBeLessThanOrEqual(100);
  }
  expect(await recorded[0].explore()).toBe(0);

  const gated = airlineProject(api, { gate: { unrecorded: 'baseline' } });
  cpSync(recorded[0].path('recordings'), gated.path('recordings'), { recursive: true });
  expect(await gated.toolreel('baseline')).toMatchObject({ code: 0 });
  expect(await gated.toolreel('eval', [1, 2, 3, 0])).toMatchObject({ code: 0 });
  expect(await gated.toolreel('eval', RUNS, { CANCELS: STABLE.task })).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(`${STABLE.task}: trials with an unrecorded cancel_reservation rose`),
  });
}, 1_200_000);
