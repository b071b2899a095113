import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { ownToolsProject } from '../../support/own-tools.js';
import { launch, ROOT } from '../../support/project.js';

const AGENTS = {
  JavaScript: [process.execPath, 'agent.mjs'],
  Python: ['python3', '-B', '-X', 'dev', 'agent.py'],
};
const env = { PYTHONPATH: join(ROOT, 'clients/python') };

/** Toolreel never drops a connection while it lives, so this server stands for one that dies and comes back. */
async function droppingServer() {
  const seen = [];
  const sockets = [];
  const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const { args, result } = await json(request);
    const word = args?.word ?? `report of ${result}`;
    seen.push([sockets.indexOf(request.socket), word]);
    if (word === 'drop' || word === 'report of run') return request.socket.destroy();
    if (word === 'run') return response.writeHead(202).end('{"run":"1"}');
    response.end(JSON.stringify({ result: word }), () => word === 'close' && request.socket.destroy());
  }).on('connection', (socket) => sockets.push(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { seen, url: `http://127.0.0.1:${server.address().port}/_toolreel` };
}

test.each(Object.keys(AGENTS))(
  'in %s calls share a connection, and when it dies nothing is sent or run twice',
  async (language) => {
    const project = ownToolsProject({
      'agent.mjs': `
        import { recorded } from 'toolreel/tools';
        const say = recorded('say', ({ word }) => (console.log('ran'), word));
        for (const word of process.argv.slice(2)) {
          console.log(await say({ word }).catch((error) => error.outcome));
          if (word === 'close') await new Promise((wake) => setTimeout(wake, 300));
        }`,
      'agent.py': `
import sys, time
from toolreel import recorded, ToolreelCallError
say = recorded("say", lambda word: print("ran") or word)
for word in sys.argv[1:]:
    try:
        print(say(word))
    except ToolreelCallError as error:
        print(error.outcome)
    time.sleep(0.3 if word == "close" else 0)
`,
    });
    const { seen, url } = await droppingServer();
    const [program, ...args] = [...AGENTS[language], 'a', 'drop', 'run', 'close', 'b'];
    const ended = await launch(program, args, { cwd: project.dir, env: { ...env, TOOLREEL_TOOLS_URL: url } })
      .done;
    expect(ended).toMatchObject({ code: 0, stdout: 'a\nfailed\nran\nfailed\nclose\nb\n', stderr: '' });
    expect(seen.join(' ')).toBe('0,a 0,drop 1,run 1,report of run 2,close 3,b');
  },
);

test('threads, forks and tasks in Python each get their own answers, also after a refused call', async () => {
  const project = ownToolsProject(
    {
      'toolreel.yaml': { limits: { bodyMb: 1 } },
      'agent.py': `
import asyncio, multiprocessing
from concurrent.futures import ThreadPoolExecutor
from toolreel import recorded, ToolreelCallError

@recorded
def get_double(n):
    return n * 2

@recorded
async def get_half(n):
    return n // 2

async def halves(numbers):
    return await asyncio.gather(*map(get_half, numbers))

try:
    get_double("x" * 3_000_000)
except ToolreelCallError as error:
    print(error.outcome, get_double(0))
with multiprocessing.get_context("fork").Pool(3) as forks, ThreadPoolExecutor(3) as threads:
    forked = forks.map_async(get_double, range(30), 1)
    doubles = list(threads.map(get_double, range(30, 60)))
    print(asyncio.run(halves(forked.get() + doubles)) == list(range(60)))
`,
    },
    env,
  );
  const { stdout, stderr, calls } = await project.session('record', AGENTS.Python);
  expect(stdout, stderr).toBe('failed 0\nTrue\n');
  expect(calls).toHaveLength(122);
});
