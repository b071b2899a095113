// Runs the MCP conformance suite's server scenarios direct, through record and through replay, and prints each check
// that differs. The arguments are the suite's command, without --url; see docs/mcp.md.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fixtureServer } from './server.mjs';

const toolreel = fileURLToPath(new URL('../../dist/toolreel.js', import.meta.url));
const dir = mkdtempSync(join(tmpdir(), 'toolreel-conformance-'));
const suite = (out) => ['sh', '-c', `"$@" --url "$TOOLREEL_URL" -o ${out}`, 'sh', ...process.argv.slice(2)];

function checksIn(out) {
  const checks = new Map();
  for (const folder of readdirSync(join(dir, out))) {
    const scenario = folder.replace(/^server-|-\d{4}-\d\d-\d\dT.*/g, '');
    for (const check of JSON.parse(readFileSync(join(dir, out, folder, 'checks.json'), 'utf8'))) {
      const name = `${scenario}: ${check.id}`;
      if (check.status !== 'INFO' && (checks.get(name)?.status ?? 'SUCCESS') === 'SUCCESS')
        checks.set(name, check);
    }
  }
  return checks;
}

async function run(out, [program, ...args], env = {}) {
  await once(
    spawn(program, args, {
      cwd: dir,
      env: { ...process.env, ...env },
      stdio: ['ignore', 'ignore', 'inherit'],
    }),
    'exit',
  );
  return checksIn(out);
}

const server = fixtureServer().listen(0, '127.0.0.1');
await once(server, 'listening');
const url = `http://127.0.0.1:${server.address().port}/mcp`;
const direct = await run('direct', suite('direct'), { TOOLREEL_URL: url });
const record = await run('record', [
  process.execPath,
  toolreel,
  'record',
  '--upstream',
  url,
  '--',
  ...suite('record'),
]);
server.close().closeAllConnections();
const replay = await run('replay', [process.execPath, toolreel, 'replay', '--', ...suite('replay')]);

for (const [way, checks] of Object.entries({ direct, record, replay })) {
  const passed = [...checks.values()].filter(({ status }) => status === 'SUCCESS');
  console.log(`${way}: ${passed.length} of ${checks.size} checks pass`);
  for (const name of new Set([...direct.keys(), ...checks.keys()])) {
    const { status = 'not reached', errorMessage = '' } = checks.get(name) ?? {};
    const isNews =
      way === 'direct' ? status !== 'SUCCESS' : status !== (direct.get(name)?.status ?? 'not reached');
    if (isNews) console.log(`  ${name}: ${status} ${errorMessage.slice(0, 160)}`);
  }
}
console.log(`results and the recording are in ${dir}`);
process.exit();
