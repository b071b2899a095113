// Function tools and command tools. Each agent checks its answers, and a figure leaves out starting the agent.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { answerBody } from '../workload.mjs';
import { command, project } from './measure.mjs';
import { searchApi } from './traffic.mjs';

const here = (path) => resolve(import.meta.dirname, path);
const run = promisify(execFile);

/** The agent prints the seconds that its calls took. */
async function under(mode, dir, agent) {
  const { stdout, ...figure } = await command(dir, [mode, '--', ...agent]);
  return { ...figure, seconds: Number(stdout) };
}

/** As a stand-in does, it spares each Node process from reading a file of certificates. */
async function alone([program, ...args], cwd) {
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };
  return { seconds: Number((await run(program, args.map(String), { cwd, env })).stdout) };
}

async function functions(language, agent, size) {
  const dir = project();
  return {
    [`N calls of a ${language} function: record`]: await under('record', dir, [...agent, size, 'record']),
    [`N calls of a ${language} function: replay`]: await under('replay', dir, [...agent, size, 'replay']),
    'Floor: N bare HTTP calls': await alone([...agent, size, 'bare', await searchApi()]),
  };
}

const NODE_AGENT = [process.execPath, here('functions-agent.mjs')];
const PYTHON_VARIABLES = [`PYTHONPATH=${here('../../clients/python')}`, `ANSWER=${answerBody('')}`];
const PYTHON_AGENT = ['env', ...PYTHON_VARIABLES, 'python3', '-B', here('functions_agent.py')];

/** Its arguments are a count and a command, which gets a number and must print it. */
const COMMAND_AGENT = `
  const [count, program, ...args] = process.argv.slice(1);
  const started = performance.now();
  for (let n = 0; n < count; n++) {
    const printed = child_process.execFileSync(program, [...args, String(n)], { stdio: ['ignore', 'pipe', 'inherit'] });
    assert.equal(String(printed), String(n));
  }
  console.log((performance.now() - started) / 1000);`;

async function commands(size) {
  const dir = project({ upstreams: { printf: { kind: 'command' } } });
  writeFileSync(join(dir, 'print.cjs'), "require('node:fs').writeSync(1, process.argv[2]);");
  const agent = (...words) => [process.execPath, '-e', COMMAND_AGENT, size, ...words];
  return {
    'N calls of a command: record': await under('record', dir, agent('printf')),
    'N calls of a command: replay': await under('replay', dir, agent('printf')),
    'Floor: N bare starts of Node': await alone(agent(process.execPath, 'print.cjs'), dir),
  };
}

/** The file is gone in replay, so only the recording can answer. */
async function largeOutput(size) {
  const dir = project({ upstreams: { cat: { kind: 'command' } } });
  const line = `${answerBody('line')}\n`;
  const text = line.repeat((size * 1e6) / line.length);
  writeFileSync(join(dir, 'large.txt'), text);
  async function printed(mode) {
    const figure = await command(dir, [mode, '--', 'cat', 'large.txt']);
    assert(figure.stdout === text, 'the output has changed');
    return figure;
  }
  const recorded = await printed('record');
  rmSync(join(dir, 'large.txt'));
  return {
    'A command prints N MB: record': recorded,
    'A command prints N MB: replay': await printed('replay'),
  };
}

export const benchmarks = {
  'functions-typescript': { size: 200, measure: (size) => functions('TypeScript', NODE_AGENT, size) },
  'functions-python': { size: 200, measure: (size) => functions('Python', PYTHON_AGENT, size) },
  commands: { size: 3, measure: commands },
  'command-output': { size: 1, measure: largeOutput },
};
