import { join } from 'node:path';
import { expect, test } from 'vitest';
import { succeeded } from '../../../src/project/trajectory/entry.js';
import { startApi } from '../../support/api.js';
import { ownToolsProject } from '../../support/own-tools.js';
import { launch, ROOT } from '../../support/project.js';
import { pythonWith } from '../../support/python.js';

const PRELUDE = `
import { appendFileSync } from 'node:fs';
import { recorded } from 'toolreel/tools';
const ran = (name) => appendFileSync('ran.txt', name + '\\n');
`;
const node = (...args) => [process.execPath, 'agent.mjs', ...args];

test('with no config, a function runs while recording and never in replay, under state and redaction', async () => {
  const project = ownToolsProject({
    'agent.mjs': `${PRELUDE}
      let rows = [{ id: 7n, at: new Date(), tags: new Set(['a']) }];
      class Locked extends Error { code = 'BUSY'; }
      const list = recorded('rows', async () => (ran('rows'), rows), { readOnly: true });
      const sql = recorded('run_sql', async ({ query }) => {
        ran(query);
        if (query === 'VACUUM') throw new Locked('database is locked');
        rows = [];
      }, { errors: [Locked] });
      const api_key = 'sk-live-4f9aQ2mZ7xLp0TbV81cDe3Kh';
      console.log(await list());
      console.log(await sql({ query: process.argv[2], api_key }, { toolCallId: Math.random() }).catch((error) => error.outcome));
      console.log(await list());
      await sql({ query: 'VACUUM' }).catch((error) => console.log(error instanceof Locked, error.code, error.message));`,
  });
  const recording = await project.session('record', node('DELETE'));
  expect(recording).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/7n.*Set.*undefined\n\[\]\ntrue BUSY database is locked/s),
  });
  expect(project.takes()).not.toContain('4f9aQ2mZ');

  const replay = await project.session('replay', node('DELETE'));
  expect(replay).toMatchObject({ code: 0, stdout: recording.stdout });
  expect(replay.calls.map((call) => [call.tool, call.effect, succeeded(call)])).toEqual([
    ['rows', 'read', true],
    ['run_sql', 'write', true],
    ['rows', 'read', true],
    ['run_sql', 'write', false],
  ]);

  // The agent swallows the miss, and then sees the rows as they were before any write.
  const missed = await project.session('replay', node('DROP'));
  expect(missed).toMatchObject({ code: 1, stdout: expect.stringMatching(/unrecorded\n.*7n/s) });

  project.write('toolreel.yaml', { policy: [{ tool: 'run_sql', decision: 'deny' }] });
  expect((await project.session('record', node('DROP'), ['--reuse'])).stdout).toContain('blocked');
  const unreachable = { TOOLREEL_TOOLS_URL: await closedUrl() };
  const cutOff = await launch(process.execPath, node().slice(1), { cwd: project.dir, env: unreachable }).done;
  expect(cutOff.stderr).toContain('Toolreel gave no answer');
  expect(project.read('ran.txt')).toBe('rows\nDELETE\nrows\nVACUUM\n');
});

test('functions that are called at once each get their own result', async () => {
  const project = ownToolsProject({
    'agent.mjs': `${PRELUDE}
      const double = recorded('get_double', async ({ n }) => n * 2);
      for (const first of [0, 4])
        console.log(...(await Promise.all([0, 1, 2, 3].map((n) => double({ n: first + n })))));`,
  });
  for (const mode of ['record', 'replay'])
    expect(await project.session(mode, node())).toMatchObject({ code: 0, stdout: '0 2 4 6\n8 10 12 14\n' });
});

async function closedUrl() {
  const api = await startApi(() => ({}));
  api.stop();
  return `${api.url}/_toolreel`;
}

test('requests inside a function are no state and obey policy, while one beside it is still replayed', async () => {
  const api = await startApi(({ method, url }) => ({ method, url }));
  const project = ownToolsProject({
    'toolreel.yaml': { upstreams: { api: api.url }, policy: [{ tool: 'DELETE /all', decision: 'deny' }] },
    'agent.mjs': `${PRELUDE}
      import { execSync } from 'node:child_process';
      const send = (method, path) => fetch(process.env.TOOLREEL_URL + path, { method }).then(({ status }) => status);
      const { promise: beside, resolve } = (() => { let resolve; return { promise: new Promise((r) => (resolve = r)), resolve }; })();
      const nested = recorded('log', async () => 1);
      const tool = recorded('get_ticket', async () => {
        await beside;
        execSync('curl -s -X POST $TOOLREEL_URL/by-curl');
        return [await send('POST', '/notes'), await send('DELETE', '/all'), await nested(), process.env.TOOLREEL_URL];
      });
      const [[...answer]] = await Promise.all([tool(), new Promise((wake) => setTimeout(wake, 300)).then(() => send('POST', '/beside')).then(resolve)]);
      console.log(answer.pop() === process.env.TOOLREEL_URL, answer, await send('POST', '/notes'), await send('GET', '/notes'));`,
  });
  const recording = await project.session('record', node());
  expect(recording.stdout).toBe('true [ 200, 403, 1 ] 200 200\n');
  expect(recording.calls.filter(({ parent }) => parent).map(({ tool }) => tool)).toEqual([
    'POST /by-curl',
    'POST /notes',
    'DELETE /all',
    'log',
  ]);
  expect(recording.calls.find(({ tool }) => tool === 'get_ticket').effect).toBe('write');
  expect(api.requests.filter(({ headers }) => headers['x-toolreel-inside'])).toEqual([]);
  expect(await project.session('replay', node())).toMatchObject({ code: 0, stdout: recording.stdout });
});

test('sessions in the process of the functions keep apart, take overrides, and refuse what cannot be recorded', async () => {
  const project = ownToolsProject({
    'agent.mjs': `
      import { createRequire } from 'node:module';
      import { startSession } from 'toolreel';
      const { recorded } = createRequire(import.meta.url)('toolreel/tools');
      let count = 0;
      const next = recorded('next', () => ({ count: ++count }));
      const attempt = (work) => work().catch((error) => error.message);
      const said = { plain: next() };
      for (const recording of ['a', 'b']) {
        const session = await startSession({ mode: 'record', recording });
        await next();
        said.odd = await attempt(recorded('odd', async () => ({ rows: [new WeakMap()] })));
        await session.close().catch(() => {});
      }
      const overrides = [{ tool: 'next', times: 1, respond: { status: 503, body: 'down' } }, { tool: 'next', patch: { extra: 1 } }];
      const [a, b] = await Promise.all([startSession({ recording: 'a' }), startSession({ recording: 'b', overrides })]);
      said.apart = [await b.run(() => attempt(next)), ...(await Promise.all([a.run(next), b.run(next)]))];
      said.unchosen = await attempt(next);
      said.closed = await Promise.all([a, b].map((session) => attempt(() => session.close())));
      console.log(JSON.stringify({ ...said, count }));`,
  });
  const { stdout, stderr } = await launch(process.execPath, ['agent.mjs'], { cwd: project.dir }).done;
  expect(JSON.parse(stdout || stderr)).toEqual({
    plain: { count: 1 },
    odd: expect.stringContaining('result.rows.0 is of the type WeakMap'),
    apart: ['down', { count: 2 }, { count: 3, extra: 1 }],
    unchosen: expect.stringContaining('session.run'),
    closed: [expect.stringContaining('session.run'), expect.stringContaining('session.run')],
    count: 3,
  });
});

const python = pythonWith('httpx');

test.skipIf(!python)('Python functions and methods replay with their own values and exceptions', async () => {
  const api = await startApi(({ url }) => ({ url }));
  const project = ownToolsProject(
    {
      'toolreel.yaml': { upstreams: { api: api.url } },
      'agent.py': `
import asyncio, dataclasses, datetime, decimal, enum, inspect, os, sqlite3, sys, urllib.request
from concurrent.futures import ThreadPoolExecutor
import httpx
from toolreel import recorded

URL, RECORDING = os.environ["TOOLREEL_URL"], sys.argv[1] == "record"
State = enum.Enum("State", "OPEN")

@dataclasses.dataclass(frozen=True)
class Order:
    total: decimal.Decimal
    state: State

class Refused(Exception):
    def __init__(self, order, *, why):
        super().__init__(f"{order}: {why}")
        self.why = why

class Shop:
    @recorded(ignore=["db"])
    def run_sql(self, query: str, db=None, limit: int = 10):
        """Runs SQL."""
        assert RECORDING
        return db.execute(query).fetchall()

@recorded("lookup", read_only=True)
def odd_values():
    return {"9": 1.0, "1": 10**30, "k": {7: b"\\xff"}, "at": datetime.datetime.now(), "o": Order(decimal.Decimal("1.10"), State.OPEN), "n": float("nan")}

@recorded
def fail(how):
    if how == "own":
        raise Refused(7, why="closed")
    return open("/no/such/file") if how == "os" else {}[how]

@recorded
async def notify(started, **fields):
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: urllib.request.urlopen(URL + "/thread", b"").read()).result()
    await beside.wait()
    async with httpx.AsyncClient() as client:
        return (await client.post(URL + "/inner")).json()

async def main():
    global beside
    beside = asyncio.Event()
    task = asyncio.create_task(notify(True, to="ops"))
    await asyncio.sleep(0.3)
    httpx.post(URL + "/beside")
    beside.set()
    print(await task, httpx.get(URL + "/after").json())

db, query = sqlite3.connect(":memory:"), "select 1, 2.0, x'00'"
print(Shop().run_sql(query, db) if RECORDING else Shop().run_sql(limit=10, query=query))
print(inspect.signature(Shop.run_sql), Shop.run_sql.__doc__, odd_values())
for call in (lambda: Shop().run_sql("oops", db), lambda: fail("own"), lambda: fail("os"), lambda: fail("key")):
    try:
        call()
    except (sqlite3.OperationalError, Refused, FileNotFoundError, KeyError) as error:
        print(repr(error), error, vars(error))
asyncio.run(main())
`,
    },
    { PYTHONPATH: join(ROOT, 'clients/python') },
  );
  const recording = await project.session('record', [python, 'agent.py', 'record']);
  expect(recording.stdout, recording.stderr).toContain(
    `[(1, 2.0, b'\\x00')]\n(self, query: str, db=None, limit: int = 10) Runs SQL. {'9': 1.0, '1': 1${'0'.repeat(30)}, 'k': {7: b'\\xff'}, 'at': datetime.datetime(`,
  );
  expect(recording.stdout).toContain("Order(total=Decimal('1.10'), state=<State.OPEN: 1>), 'n': nan}");
  expect(recording.calls.filter(({ parent }) => parent).map(({ tool }) => tool)).toEqual([
    'POST /thread',
    'POST /inner',
  ]);
  const replay = await project.session('replay', [python, 'agent.py', 'replay']);
  expect(replay).toMatchObject({ code: 0, stdout: recording.stdout });
});
