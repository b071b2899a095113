import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { ToolreelError } from '../../base/errors.js';
import { hashJson } from '../../base/json/hash.js';
import { type Case, projectPath } from '../../project/config/cases.js';
import type { Project } from '../../project/config/project.js';
import { subjectsOf } from '../../project/config/suite.js';
import { baselineFile } from '../baseline.js';
import { changedNames } from '../gate/changes.js';
import { gradingFiles, hashPaths, hashTasks } from './fingerprints.js';
import type { Manifests, Run } from './run.js';

// What a run notes about the project when it starts, to compare with later.

export function gitState(cwd: string): Run['git'] {
  const args = ['--no-optional-locks', 'status', '--porcelain=v2', '--branch', '--untracked-files=no'];
  const status = spawnSync('git', args, { cwd, encoding: 'utf8' }).stdout ?? '';
  const commit = /^# branch\.oid (\w+)$/m.exec(status)?.[1];
  return commit ? { commit, dirty: /^[^#]/m.test(status.trim()) } : null;
}

export function hashRecordings({ root, config }: Project, cases: readonly Case[]): Record<string, string> {
  return hashPaths(
    resolve(root, config.recordings),
    cases.flatMap((one) => one.recordings),
  );
}

export function hashInputs(
  project: Project,
  cases: Case[],
  subjects: string[],
  manifests: Manifests,
): Run['hashes'] {
  const { root, config } = project;
  const lost = config.prompts.find((path) => !existsSync(resolve(root, path)));
  if (lost)
    throw new ToolreelError(
      'invalid_file',
      `prompts: there is no file or folder "${lost}"`,
      'Correct toolreel.yaml.',
    );
  const named = Object.entries({
    ...(manifests.shared && { '*': manifests.shared }),
    ...manifests.upstreams,
  });
  const known = subjectsOf(config);
  return {
    manifests: Object.fromEntries(named.map(([name, manifest]) => [name, manifest.hash])),
    recordings: hashRecordings(project, cases),
    prompts: hashPaths(root, config.prompts),
    subjects: Object.fromEntries(
      subjects.map((name) => [name, hashJson({ ...known[name], owner: undefined })]),
    ),
    tasks: hashTasks(root, cases),
  };
}

export function guard(project: Project, grading: Run['grading']): Run['guarded'] {
  const { root, configFile } = project;
  const config = [configFile ?? [], baselineFile(project)].flat().map((file) => projectPath(root, file));
  return hashPaths(root, [...config, ...grading.cases.map((one) => one.file), ...gradingFiles(grading)]);
}

export function editedSince({ root }: Project, run: Run): string[] {
  return changedNames(run.guarded, hashPaths(root, Object.keys(run.guarded)));
}
