// Installs Toolreel as a user would, in an empty folder, and runs the main job with it on the Node that runs this script.
// Usage: node scripts/check-package.mjs [pack] [git]      The git install takes the last commit.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

const ROOT = resolve(import.meta.dirname, '..');
const env = { ...process.env, PATH: dirname(process.execPath) + delimiter + process.env.PATH };

const LIBRARY_USE = `
  import { startSession } from 'toolreel';
  const session = await startSession({ recording: 'shop' });
  const order = await fetch(session.url + '/orders/7', { headers: { authorization: 'Bearer any' } });
  console.log((await order.json()).status);
  await session.close();`;

const FUNCTION_USE = `
  import { createRequire } from 'node:module';
  import { recorded } from 'toolreel/tools';
  const required = createRequire(process.cwd() + '/')('toolreel/tools');
  console.log(await recorded('get_a', Math.random)(), await required.recorded('get_b', Math.random)());`;

function run(cwd, [program, ...args], expectedCode = 0) {
  const { status, error, stdout, stderr } = spawnSync(program, args, { cwd, env, encoding: 'utf8' });
  assert.equal(status, expectedCode, `${program} ${args.join(' ')}\n${error ?? stdout + stderr}`);
  return { stdout, stderr };
}

const SOURCES = {
  pack(scratch) {
    run(ROOT, ['npm', 'pack', '--pack-destination', scratch]);
    return join(scratch, readdirSync(scratch)[0]);
  },
  git() {
    const commit = run(ROOT, ['git', 'rev-parse', 'HEAD']).stdout.trim();
    return `git+${pathToFileURL(ROOT)}#${commit}`;
  },
};

function install(source, folder) {
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{ "private": true }\n');
  const { stderr } = run(folder, ['npm', 'install', '--engine-strict', source]);
  if (stderr) console.error(stderr.trimEnd());
  const shipped = (file) => readFileSync(join(folder, 'node_modules/toolreel', file), 'utf8');
  assert.match(shipped('dist/THIRD-PARTY-LICENSES.txt'), /^fastify \d/m);
  const { exports } = JSON.parse(shipped('package.json'));
  assert.match(shipped(exports['.'].types), /startSession/);
  assert.match(shipped(exports['./tools'].types), /function recorded/);
  assert.match(shipped('schemas/config.json'), /upstreams/);
}

async function withShopApi(use) {
  const api = spawn('python3', [join(ROOT, 'examples/shop/api.py'), '0']);
  const [url] = await once(api.stdout, 'data');
  try {
    use(String(url).trim());
  } finally {
    api.kill();
    await once(api, 'exit');
  }
}

async function runMainJob(folder) {
  const toolreel = (args, code) => run(folder, [join(folder, 'node_modules/.bin/toolreel'), ...args], code);
  const agent = ['--', 'python3', join(ROOT, 'examples/shop/agent.py')];
  cpSync(join(ROOT, 'manifests/shop.json'), join(folder, 'shop.json'));
  await withShopApi((url) =>
    toolreel(['record', 'shop', '--upstream', url, '--manifest', 'shop.json', ...agent]),
  );

  assert.equal(toolreel(['replay', 'shop', ...agent]).stdout, 'Order 7 is refunded.\n');
  assert.equal(toolreel(['trajectory', '--json']).stdout.match(/"outcome":"replayed"/g).length, 3);
  assert.match(toolreel(['replay', 'shop', ...agent, '8'], 1).stderr, /1 unrecorded call/);
  assert.equal(run(folder, ['node', '--input-type=module', '-e', LIBRARY_USE]).stdout, 'lost\n');

  // The second answers can equal the first only if nothing ran.
  writeFileSync(join(folder, 'own.yaml'), 'upstreams: { date: { kind: command } }\n');
  const own = [
    'own',
    '--config',
    'own.yaml',
    '--',
    'sh',
    '-c',
    'date +%N; node --input-type=module -e "$0"',
    FUNCTION_USE,
  ];
  assert.equal(toolreel(['record', ...own]).stdout, toolreel(['replay', ...own]).stdout);

  // The gate and the HTML report load files of their own from the package.
  cpSync(join(ROOT, 'examples/triage'), join(folder, 'triage'), { recursive: true });
  toolreel(['eval', '--config', 'triage/toolreel.yaml', '--subject', 'careful', '--trials', '1']);
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SOURCES);
for (const name of names) {
  assert.ok(Object.hasOwn(SOURCES, name), `"${name}" is neither pack nor git`);
  const scratch = mkdtempSync(join(tmpdir(), 'toolreel-package-'));
  const folder = join(scratch, 'project');
  console.log(`${name}: installing in ${folder}, which stays if a check fails`);
  install(SOURCES[name](scratch), folder);
  await runMainJob(folder);
  rmSync(scratch, { recursive: true });
  console.log(`${name}: passed on Node ${process.version}`);
}
