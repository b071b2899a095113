import { gradeRun } from '../../src/evaluation/grader/grade.js';
import { finishRun, startRun } from '../../src/evaluation/runs/lifecycle.js';
import { pendingSlots, writeTrial } from '../../src/evaluation/runs/trial.js';
import { loadCases } from '../../src/project/config/cases.js';
import { loadProject } from '../../src/project/config/project.js';
import { readManifest } from '../../src/project/manifest/read.js';
import { trajectoryEntrySchema } from '../../src/project/trajectory/entry.js';
import { makeProject } from './project.js';

/** A tool call that was replayed with a 200. Tools named get_* and search* are reads. */
export function call(tool, args = {}, more = {}) {
  const effect = /^(get_|search)/.test(tool) ? 'read' : 'write';
  return { upstream: 'shop', tool, args, effect, outcome: 'replayed', status: 200, result: {}, ...more };
}

export function modelTurn(inputTokens, outputTokens, usd = null) {
  const usage = { provider: 'openai', model: 'model-a', inputTokens, outputTokens, usd };
  return call('POST /v1/chat/completions', {}, { upstream: 'llm', kind: 'model', outcome: 'live', usage });
}

/** A project with these cases, by id. */
export function makeSuite(cases, config = {}, files = {}) {
  const caseFiles = Object.entries(cases).map(([id, one]) => [
    `evals/cases/${id}.yaml`,
    { input: 'Help.', ...one },
  ]);
  return makeProject({
    'toolreel.yaml': { agent: 'true', ...config },
    ...Object.fromEntries(caseFiles),
    ...files,
  });
}

/** Writes the pending trials. `play(slot)` gives `{ calls, diff, ...record }`, or nothing to leave one out. */
export function playTrials({ dir, run }, play) {
  for (const slot of pendingSlots(dir, run)) {
    const played = play(slot);
    if (!played) continue;
    const { calls = [], diff, ...record } = played;
    const trajectory = calls.map((entry, at) => trajectoryEntrySchema.parse({ seq: at + 1, ...entry }));
    writeTrial(dir, slot, { record: { latencyMs: 100, answer: 'done', ...record }, trajectory, diff });
  }
}

/** Writes a run folder as the runner would, with no agent. */
export async function makeRun(suite, play, { out = 'run', trials = 1, ...request } = {}) {
  const project = await loadProject({ cwd: suite.dir });
  const { manifest } = project.config;
  const manifests = { shared: manifest && (await readManifest(suite.path(manifest))), upstreams: {} };
  const cases = loadCases(project);
  const open = startRun(project, {
    cases,
    manifests,
    trials: typeof trials === 'function' ? trials : () => trials,
    out: suite.path(out),
    ...request,
  });
  playTrials(open, play);
  return { dir: open.dir, run: finishRun(project, open), project, cases, manifests };
}

export async function makeGradedRun(suite, play, options = {}) {
  const made = await makeRun(suite, play, options);
  return { ...made, summary: await gradeRun(made.project, made.dir) };
}

export function readRows(suite, run = 'run') {
  return suite
    .read(`${run}/results.jsonl`)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** The row of one trial of one case, with `failed`: its failed checks as "name: reason". */
export async function gradeOne(oneCase, played, config = {}, files = {}) {
  const suite = makeSuite({ one: oneCase }, config, files);
  await makeGradedRun(suite, () => played);
  const [row] = readRows(suite);
  const failures = row.checks.filter((check) => !check.passed);
  return { ...row, failures, failed: failures.map(({ name, reason }) => `${name}: ${reason}`) };
}
