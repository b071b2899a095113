import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { startApi } from './api.js';
import { makeProject } from './project.js';

const PRELUDE = `
import * as fs from 'node:fs';
import { spawn } from 'node:child_process';
const { env } = process;
const input = fs.readFileSync(0, 'utf8');
const trial = Number(env.TOOLREEL_TRIAL);
const get = (path, options) => fetch(env.TOOLREEL_URL + path, options).then((response) => response.json());
const post = (path, body = {}) =>
  get(path, { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) });
const answer = (value) => console.log(JSON.stringify(value));
const hang = () => setInterval(() => {}, 1000);
`;

/** An agent's source, with `input`, `trial`, `get`, `post`, `answer` and `hang` at hand. */
export const agentSource = (script) => PRELUDE + script;

/** A project with one case for each key of `cases`, and a JavaScript agent. */
export function makeSuite(script, { cases = { a: {} }, config = {}, files = {} } = {}) {
  const caseFiles = Object.entries(cases).map(([id, one]) => [
    `evals/cases/${id}.yaml`,
    one.turns ? one : { input: 'hello', ...one },
  ]);
  const project = makeProject({
    'agent.mjs': agentSource(script),
    ...Object.fromEntries(caseFiles),
    ...files,
  });
  const agent = [process.execPath, project.path('agent.mjs')];
  project.write('toolreel.yaml', { ...(config.subjects ? {} : { agent }), trials: 1, ...config });
  const json = (name) => JSON.parse(project.read(name));
  const lines = (name) => project.read(name).split('\n').filter(Boolean).map(JSON.parse);
  const folder = (slot, run) => `${run}/trials/agent/${slot}`;
  return {
    ...project,
    json,
    lines,
    agent: (next) => project.write('agent.mjs', agentSource(next)),
    /** `slot` is `case/trial`. */
    trial: (slot = 'a/0', run = 'out') => json(`${folder(slot, run)}/trial.json`),
    calls: (slot = 'a/0', run = 'out') => lines(`${folder(slot, run)}/trajectory.jsonl`),
    trialsIn: (run = 'out') => project.files(run).filter((file) => file.endsWith('trial.json')),
    verdicts: (run = 'out') => lines(`${run}/results.jsonl`).map(({ verdict }) => verdict),
    takes: (name = 'a') => project.files(`recordings/${name}/takes`),
    /** A command line whose words have no spaces. */
    toolreel: (line, options = {}) => project.run(line.split(' '), options),
  };
}

/** A suite on a live API that echoes the path, unless `handler` says otherwise. */
export async function liveSuite(script, { handler = ({ url }) => ({ url }), config = {}, ...rest } = {}) {
  const api = await startApi(handler);
  const upstreams = { api: api.url, ...config.upstreams };
  return { api, ...makeSuite(script, { ...rest, config: { ...config, upstreams } }) };
}

export async function recordedSuite(script, options = {}) {
  const suite = await liveSuite(script, options);
  const { code, stderr } = await suite.toolreel('run --record');
  if (code !== 0) throw new Error(stderr);
  suite.api.requests.length = 0;
  return suite;
}

export async function until(condition) {
  while (!condition()) await sleep(10);
}

/** A free port with a free one after it, below the range that the system hands out to other tests' sockets. */
export async function freePort() {
  const isFree = (port) =>
    new Promise((settle) => {
      const server = createServer().once('error', () => settle(false));
      server.listen(port, '127.0.0.1', () => server.close(() => settle(true)));
    });
  for (;;) {
    const port = 20_000 + Math.floor(Math.random() * 10_000);
    if ((await isFree(port)) && (await isFree(port + 1))) return port;
  }
}
