import { expect, test } from 'vitest';
import { shellWords } from '../../../src/base/text/shell.js';
import { BIN, launch, makeProject, ROOT } from '../../support/project.js';
import { pythonWith } from '../../support/python.js';

const python = pythonWith('pytest');

function pytest(more = {}) {
  const env = {
    TOOLREEL_COMMAND: shellWords([process.execPath, BIN]),
    TOOLREEL_DATA_DIR: makeProject().dir,
    PYTEST_DISABLE_PLUGIN_AUTOLOAD: '1',
    ...more,
  };
  return launch(python, ['-m', 'pytest', '-p', 'no:cacheprovider', 'examples/pytest'], { cwd: ROOT, env })
    .done;
}

test.skipIf(!python)('the pytest example passes', async () => {
  const { stdout, code } = await pytest();
  expect(stdout).toContain('2 passed');
  expect(code).toBe(0);
});

test.skipIf(!python)('a miss fails the pytest example, although its assertions hold', async () => {
  const { stdout, code } = await pytest({ ORDER_ID: '8' });
  expect(stdout).toContain('2 passed, 2 errors');
  expect(stdout).toContain('unrecorded: GET /orders/8 (new)');
  expect(code).toBe(1);
});
