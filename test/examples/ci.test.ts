import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { BIN, launch, ROOT } from '../support/project.js';
import { makeSuite } from '../support/suite.js';

const lastDocument = (file) =>
  parseAllDocuments(readFileSync(join(ROOT, 'examples', file), 'utf8'))
    .at(-1)
    .toJS();

/** A suite in which a shell finds `toolreel`. */
function withShell() {
  const config = { agent: 'echo ok', trials: 6 };
  const suite = makeSuite('', { config, cases: { a: { tags: ['smoke'] } } });
  suite.write('toolreel.offline.yaml', config);
  suite.write('bin/toolreel', `#!/bin/sh\nexec "${process.execPath}" "${BIN}" "$@"\n`);
  chmodSync(suite.path('bin/toolreel'), 0o755);
  const PATH = `${suite.path('bin')}:${process.env.PATH}`;
  const sh = async (line, env = {}) =>
    (await launch('sh', ['-c', line], { cwd: suite.dir, env: { PATH, ...env } }).done).code;
  return { ...suite, sh };
}

test("the Kubernetes Jobs' commands run every shard, and gate their merge", async () => {
  const { sh, verdicts } = withShell();
  const [shards, gate] = ['ci/k8s-shards.yaml', 'ci/k8s-gate.yaml'].map((file) => lastDocument(file).spec);
  const scriptOf = (job) => job.template.spec.containers[0].command.at(-1);
  for (let index = 0; index < shards.completions; index++)
    expect(await sh(scriptOf(shards), { RUN: 'results', JOB_COMPLETION_INDEX: String(index) })).toBe(0);
  expect(await sh(scriptOf(gate), { RUN: 'results' })).toBe(0);
  expect(verdicts('results/all')).toEqual(Array(6).fill('pass'));
});

test("the GitHub workflow's commands pass on a sound suite", async () => {
  const { sh, verdicts } = withShell();
  const { smoke, shard, gate } = lastDocument('ci/github-actions.yml').jobs;
  const linesOf = (job) => job.steps.map(({ run }) => run).filter((run) => run?.startsWith('toolreel'));
  const shards = [1, 2].map(
    (index) => `${linesOf(shard)[0].replace(/\$\{\{.*\}\}/, `${index}/2`)} && mv runs/shard shards/${index}`,
  );
  const smokes = linesOf(smoke).map((line) => `${line} && rm -r runs`);
  for (const line of [...smokes, 'mkdir shards', ...shards, ...linesOf(gate)])
    expect([line, await sh(line)]).toEqual([line, 0]);
  expect(verdicts('runs/all')).toHaveLength(6);
});

test("the service agent's container mounts only its own code", () => {
  expect(lastDocument('triage/compose.yaml').services.agent.volumes).toEqual(['./agents:/agents:ro']);
});
