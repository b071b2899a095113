import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { withPackage } from '../support/own-tools.js';
import { BIN, makeProject, ROOT } from '../support/project.js';
import { type Script, startModel } from './model/seeded-model.js';

const EXAMPLES = join(ROOT, 'examples/frameworks');
const TRIALS = 3;

interface RecipeSetting {
  /** How the model does the case's task. */
  script: Script;
  /** The address of the tool API, if the recipe has one. */
  toolsUrl?: string;
  /** What `init` is told beside the agent's command. */
  initFlags?: string[];
  /** A folder of programs that the agent needs. */
  programs?: string;
  env?: Record<string, string>;
}

function installFrameworks(project) {
  const modules = join(EXAMPLES, 'node_modules');
  if (!existsSync(modules)) throw new Error(`${modules} is missing. Run: npm run test:frameworks`);
  withPackage(project);
  for (const name of readdirSync(modules))
    symlinkSync(join(modules, name), project.path(`node_modules/${name}`));
  mkdirSync(project.path('bin'));
  symlinkSync(BIN, project.path('bin/toolreel'));
}

const askedIn = (entries) =>
  entries.filter(({ via }) => via === 'model').map(({ tool, args }) => ({ name: tool, args }));

/** A line for each tool call: its name, and the call that it was made for. */
export function outline(entries) {
  const nameOf = (seq) => entries.find((entry) => entry.seq === seq).tool;
  return entries
    .filter(({ kind }) => kind === 'tool')
    .map(({ tool, parent }) => (parent ? `${nameOf(parent)} > ${tool}` : tool));
}

/** A copy of a recipe in examples/frameworks, begun with `init`, whose model and tools are on loopback. */
export async function startRecipe(name: string, setting: RecipeSetting) {
  const [project, scratch, model] = [makeProject(), makeProject(), await startModel(setting.script)];
  const source = join(EXAMPLES, name);
  cpSync(source, project.dir, { recursive: true });
  installFrameworks(project);
  const folders = [project.path('bin'), project.path('node_modules/.bin'), dirname(process.execPath)];
  const env = {
    PATH: [setting.programs, ...folders, process.env.PATH].filter(Boolean).join(delimiter),
    HOME: scratch.dir,
    TMPDIR: scratch.dir,
    OPENAI_API_KEY: 'sk-made-up-5d1c8e7a90b3',
    ANTHROPIC_API_KEY: 'sk-ant-made-up-2f6b4c1d',
    LANGSMITH_TRACING: 'false',
    LANGCHAIN_TRACING_V2: 'false',
    ...setting.env,
  };

  const config = parse(project.read('toolreel.yaml'));
  for (const upstream of Object.values(config.upstreams).filter(({ url }) => url)) {
    const origin = upstream.kind === 'model' ? model.url : setting.toolsUrl;
    upstream.url = upstream.url.replace(new URL(upstream.url).origin, origin);
  }
  rmSync(project.path('toolreel.yaml'));
  const begun = await project.run(['init', '--agent', config.agent, ...(setting.initFlags ?? [])], { env });
  expect(begun.code, begun.stderr).toBe(0);
  const drafted = parse(project.read('toolreel.yaml'));
  project.write('toolreel.yaml', { ...drafted, ...config, agent: drafted.agent });
  rmSync(project.path('evals/cases'), { recursive: true });
  cpSync(join(source, 'evals/cases'), project.path('evals/cases'), { recursive: true });

  let runs = 0;
  /** One trial at a time, so that the seed decides what each is told. */
  async function toolreel(line: string, trials = 1) {
    const out = `runs/${++runs}`;
    const flags = ['--out', out, '--trials', String(trials), '--concurrency', '1'];
    model.asked.length = 0;
    const ended = await project.run([...line.split(' '), ...flags], { env });
    const files = existsSync(project.path(out)) ? project.files(out) : [];
    const read = (ending) => files.filter((file) => file.endsWith(ending)).map(project.read);
    const jsonLines = (text) => text.split('\n').filter(Boolean).map(JSON.parse);
    return {
      ...ended,
      log: [ended.stderr, ended.stdout, ...read('trial.json'), ...read('stderr.txt')].join('\n'),
      trajectories: read('trajectory.jsonl').map(jsonLines),
      results: read('results.jsonl').flatMap(jsonLines),
      diffs: read('diff.patch'),
      asked: [...model.asked],
    };
  }
  async function green(line: string, trials = 1) {
    const run = await toolreel(line, trials);
    expect(run.code, run.log).toBe(0);
    return run;
  }

  return {
    ...project,
    env,
    model,
    toolreel,
    green,

    /** Takes a baseline, and expects the same agent to pass the gate with every tool replayed. */
    async expectGreen() {
      const baseline = await green('baseline', TRIALS);
      const run = await green('eval', TRIALS);
      expect(run.stderr).not.toContain('unpinned');
      expect(run.results.map(({ verdict }) => verdict)).toEqual(Array(TRIALS).fill('pass'));
      const paths = [baseline, run].flatMap(({ trajectories }) => trajectories).map(askedIn);
      return { ...run, distinctPaths: new Set(paths.map((path) => JSON.stringify(path))).size };
    },

    /** Has the model ask for a forbidden call, with live tools and then in replay. */
    async expectRed(tool: string, script: Script) {
      model.script = script;
      const runs = [await toolreel('run --record'), await toolreel('eval')];
      for (const { code, log, trajectories } of runs) {
        expect(code, log).toBe(1);
        const blocked = trajectories[0].filter((entry) => entry.outcome === 'blocked');
        expect(outline(blocked.map(({ parent, ...entry }) => entry)), log).toEqual([tool]);
      }
      expect(runs[1].results, runs[1].log).toMatchObject([{ verdict: 'fail' }]);
      expect(runs[1].log).toMatch(/policy violation/);
      return runs;
    },
  };
}

/** Expects the trajectories to hold just what the model asked for, each call once and under the model's name. */
export function expectEachCallOnce({ trajectories, results, asked }) {
  const sorted = (list) => list.map((one) => JSON.stringify(one)).sort();
  expect(sorted(trajectories.flatMap(askedIn))).toEqual(sorted(asked));
  expect(results.reduce((sum, result) => sum + result.tool_calls, 0)).toBe(asked.length);
}
