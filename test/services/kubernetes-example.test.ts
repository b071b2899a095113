import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeProject, ROOT } from '../support/project.js';
import { startKubernetes } from './servers/kubernetes.js';
import { installed, outputOf } from './servers/program.js';

test('an API server takes the CI examples with strict validation, under the restricted pod security standard', async () => {
  const { url, token, ca } = await startKubernetes();
  const home = makeProject();
  const login = [`--server=${url}`, `--token=${token}`, `--certificate-authority=${ca}`];
  const kubectl = (...args) =>
    outputOf(installed('kubernetes', 'kubectl'), [...login, '--warnings-as-errors', ...args], {
      cwd: join(ROOT, 'examples/ci'),
      env: { HOME: home.dir },
    });

  await kubectl('label', 'namespace', 'default', 'pod-security.kubernetes.io/warn=restricted');
  const applied = await kubectl('apply', '--validate=strict', '-f', 'k8s-shards.yaml', '-f', 'k8s-gate.yaml');
  expect(applied.trim().split('\n')).toEqual([
    'persistentvolumeclaim/eval-results created',
    'job.batch/eval-shards created',
    'job.batch/eval-gate created',
  ]);
});
