// The main job from end to end, in a temporary folder. It fails if any step exits otherwise than it should.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { styleText } from 'node:util';

const root = resolve(import.meta.dirname, '..');
const dir = mkdtempSync(join(tmpdir(), 'toolreel-demo-'));
cpSync(join(root, 'examples/shop'), dir, { recursive: true });
cpSync(join(root, 'manifests'), join(dir, 'manifests'), { recursive: true });

const heading = (text) => console.log(`\n${styleText('bold', text)}`);

function toolreel(line, expectedCode, cwd = dir) {
  console.log(styleText('cyan', `$ toolreel ${line}`));
  const { status } = spawnSync(process.execPath, [join(root, 'dist/toolreel.js'), ...line.split(' ')], {
    cwd,
    stdio: ['ignore', 'inherit', 'inherit'],
  });
  console.log(styleText(status === 0 ? 'green' : 'red', `exit ${status}`));
  if (status !== expectedCode) throw new Error(`the demo expected exit ${expectedCode}`);
}

const api = spawn('python3', ['api.py', '0'], { cwd: dir, stdio: ['ignore', 'pipe', 'inherit'] });
process.on('exit', () => {
  api.kill();
  rmSync(dir, { recursive: true, force: true });
});
const [url] = await once(api.stdout.setEncoding('utf8'), 'data');

heading('1. Record a scripted agent against the live shop API');
toolreel(`record shop --upstream ${url.trim()} --manifest manifests/shop.json -- python3 agent.py`, 0);

heading('2. Stop the API, and replay');
api.kill();
await once(api, 'exit');
toolreel('replay shop -- python3 agent.py', 0);
toolreel('trajectory', 0);

heading('3. An unrecorded call fails the run, although the agent swallows the error');
toolreel('replay shop -- python3 agent.py 8', 1);

heading("4. After an edit to a tool's description, replay refuses to start");
const manifest = join(dir, 'manifests/shop.json');
writeFileSync(manifest, readFileSync(manifest, 'utf8').replace('an order that was lost', 'any order'));
toolreel('replay shop -- python3 agent.py', 1);

const triage = join(root, 'examples/triage');
heading('5. In examples/triage, a careful agent passes the gate');
toolreel('eval --subject careful', 0, triage);

heading('6. A sloppy agent gives the same answers, and is blocked for what it did');
toolreel('eval --subject sloppy', 1, triage);

heading('The reports are in examples/triage/runs.');
