import { spawnSync } from 'node:child_process';

/** A Python that has these modules. Without one a test is skipped, unless .ci/run has asked for all of them. */
export function pythonWith(...modules) {
  const found = ['python3', '/usr/bin/python3'].find(
    (python) => spawnSync(python, ['-c', `import ${modules.join(', ')}`]).status === 0,
  );
  if (!found && process.env.FULL_TESTS) throw new Error(`no Python has ${modules.join(' and ')}`);
  return found;
}
