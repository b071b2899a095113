import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, launch, makeProject, ROOT } from './support/project.js';

const SHOWN_ORIGIN = 'http://127.0.0.1:9000';

/** The ids of takes and runs, and the width of a table's columns, differ from one reader to the next. */
const steady = (line) =>
  line
    .replace(/runs\/\d{8}-\d{6}-\w+/g, 'RUN')
    .replace(/\b[0-9a-f]{10}\b/g, 'TAKE')
    .replace(/\s+/g, ' ')
    .trim();

/** The first shown line that was not printed, in its order. A page may leave lines out, and cut one short with "…". */
function firstUnprinted(shown, output) {
  const printed = output.split('\n').map(steady);
  let next = 0;
  return shown.map(steady).find((line) => {
    const fits = (real) => (line.endsWith('…') ? real.startsWith(line.slice(0, -1)) : real === line);
    if (line === '' || line === '…') return false;
    next = printed.findIndex((real, index) => index >= next && fits(real)) + 1;
    return next === 0;
  });
}

/**
 * Does as a reader would in an empty folder: saves each YAML block that opens with its file's name, and types each command
 * of a console block. A command exits 0 unless its comment says "exit 1". Returns the commands.
 */
async function follow(page) {
  const folder = makeProject();
  const bin = makeProject({ toolreel: `#!/bin/sh\nexec "${process.execPath}" "${BIN}" "$@"\n` });
  chmodSync(bin.path('toolreel'), 0o755);
  const options = { cwd: folder.dir, env: { CLONE: ROOT, PATH: `${bin.dir}:${process.env.PATH}` } };
  const typed = [];
  let origin = SHOWN_ORIGIN;

  async function type(command, shown) {
    typed.push(command);
    if (command.endsWith(' 9000 &')) {
      const server = launch('sh', ['-c', `exec ${command.replace('9000 &', '0')}`], options);
      [origin] = await server.waitFor(/http:\S+(?=\n)/);
      return;
    }
    const line = `exec 2>&1; ${command.replaceAll(SHOWN_ORIGIN, origin)}`;
    const { code, stdout } = await launch('sh', ['-c', line], options).done;
    const unprinted = firstUnprinted(shown, stdout.replaceAll(origin, SHOWN_ORIGIN));
    expect({ code, unprinted }, `$ ${command}\n${stdout}`).toEqual({
      code: /# exit 1/.test(command) ? 1 : 0,
    });
  }

  const blocks = readFileSync(join(ROOT, page), 'utf8').matchAll(/^```(\w+)\n(.*?)^```/gms);
  for (const [, language, text] of blocks) {
    const file = language === 'yaml' && /^# (\S+\.yaml)\n/.exec(text)?.[1];
    if (file) folder.write(file, text.replaceAll(SHOWN_ORIGIN, origin));
    if (language !== 'console') continue;
    for (const step of text.split(/^\$ /m).slice(1)) {
      const [command, ...shown] = step.split('\n');
      await type(command, shown);
    }
  }
  return typed;
}

const subcommandsOf = (typed) => typed.flatMap((command) => /\btoolreel (\w+)/.exec(command)?.[1] ?? []);

test('getting started leads from an empty folder to a gate that is green, then red', async () => {
  const typed = await follow('docs/getting-started.md');
  expect(subcommandsOf(typed)).toEqual(['run', 'explore', 'eval', 'tune', 'baseline', 'eval', 'eval']);
});

test('the worked example of state and takes prints what the page shows', async () => {
  expect(subcommandsOf(await follow('docs/concepts.md'))).toEqual(['record', 'record', 'replay', 'replay']);
});

test("the README's miss is real, and its cure works", async () => {
  expect(subcommandsOf(await follow('README.md'))).toEqual(['record', 'replay', 'record', 'replay']);
});
