import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { startApi } from '../support/api.js';
import { filesHolding } from '../support/proxy.js';
import { liveSuite, makeSuite, recordedSuite, until } from '../support/suite.js';
import { inTerminal } from '../support/terminal.js';

const manifest = (description) => ({
  tools: [{ name: 'order', description, inputSchema: { type: 'object' } }],
});

/** A zombie has ended; it only waits for its parent. */
function isAlive(pid) {
  const stat = `/proc/${pid}/stat`;
  return existsSync(stat) && !/\) Z /.test(readFileSync(stat, 'utf8'));
}

describe('trials', () => {
  test('each replays in a session of its own, and the live API sees nothing', async () => {
    const suite = await recordedSuite(`answer([await post('/refund'), env.TOOLREEL_SESSION])`);
    const { code, stdout } = await suite.toolreel('run --trials 3 --out out');
    expect([code, stdout]).toEqual([0, 'out\n']);
    const answers = [0, 1, 2].map((trial) => suite.trial(`a/${trial}`).answer);
    expect(answers.map(([result]) => result)).toEqual(Array(3).fill({ url: '/refund' }));
    expect(new Set(answers.map(([, session]) => session)).size).toBe(3);
    expect(suite.api.requests).toEqual([]);
  });

  test('they run side by side, up to the concurrency', async () => {
    const waiting = [];
    const meeting = await startApi(
      () =>
        new Promise((go) => {
          waiting.push(go);
          if (waiting.length === 2) for (const one of waiting.splice(0)) one({});
        }),
    );
    const suite = makeSuite(`await fetch('${meeting.url}')`);
    const { stderr } = await suite.toolreel('run --trials 4 --concurrency 2 --timeout 20 --out out');
    expect(stderr).toContain('ran 4 trials;');
  });

  test('--case, --subject and the trials of a case make the plan', async () => {
    const subjects = {
      one: 'echo 1',
      two: { command: 'echo $WHO $TOOLREEL_MODEL', env: { WHO: 'b' }, model: 'm' },
    };
    const suite = makeSuite('', { cases: { a: { trials: 2 }, b: {} }, config: { subjects } });
    await suite.toolreel('run --case a --subject two --out out');
    expect(suite.trialsIn()).toEqual([0, 1].map((trial) => `out/trials/two/a/${trial}/trial.json`));
    expect(suite.json(suite.trialsIn()[0]).answer).toBe('b m');
  });

  test('a call cannot leave its trial by naming another session', async () => {
    const suite = await recordedSuite(`await get('/order')`);
    suite.agent(`await get('/order'); await get('/other', { headers: { 'x-toolreel-session': 'side' } })`);
    expect((await suite.toolreel('run --out out')).code).toBe(1);
    expect(suite.calls().map(({ outcome }) => outcome)).toEqual(['replayed', 'unrecorded']);
  });

  test('turns share one session, and each has its own answer', async () => {
    const script = `
      const result = await post('/' + input);
      if (input === 'first') fs.writeFileSync(env.TOOLREEL_OUTPUT, JSON.stringify(result));
      else console.log('turn', env.TOOLREEL_TURN);`;
    const suite = await recordedSuite(script, { cases: { a: { turns: ['first', 'second'] } } });
    expect((await suite.toolreel('run --out out')).code).toBe(0);
    expect(suite.trial()).toMatchObject({ turns: [{ url: '/first' }, 'turn 1'], answer: 'turn 1' });
    expect(suite.calls().map(({ seq }) => seq)).toEqual([1, 2]);
  });

  test('shards divide the trials, and merge into a run that passes', async () => {
    const suite = makeSuite('', { cases: { a: {}, b: {} }, config: { agent: 'echo ok', trials: 3 } });
    for (const index of [1, 2]) await suite.toolreel(`run --shard ${index}/2 --out s${index}`);
    expect([suite.trialsIn('s1').length, suite.trialsIn('s2').length]).toEqual([3, 3]);
    await suite.toolreel('merge s1 s2 --out out');
    await suite.toolreel('grade out');
    expect((await suite.toolreel('gate out')).code).toBe(0);
  });
});

describe('the agent', () => {
  test('gets its input and variables, but no answer key, control token or judge credential', async () => {
    const suite = makeSuite(
      `fs.writeFileSync('seen.json', JSON.stringify({ input, env, cwd: process.cwd() }))`,
      {
        cases: { a: { input: { order: 7 }, expect: { answer: 'the-key' }, context: 'the-context' } },
        config: { judge: { backend: 'llm', model: 'gpt-x', keyEnv: 'MY_JUDGE' } },
      },
    );
    const env = {
      TOOLREEL_CONTROL_TOKEN: 'held-1',
      TYPESAFE_API_KEY: 'held-2',
      MY_JUDGE: 'held-3',
      KEPT: 'yes',
    };
    await suite.toolreel('run', { env });
    const seen = suite.json('seen.json');
    expect(seen).toMatchObject({ input: '{"order":7}', cwd: suite.dir });
    expect(seen.env).toMatchObject({
      KEPT: 'yes',
      TOOLREEL_CASE: 'a',
      TOOLREEL_TRIAL: '0',
      TOOLREEL_PROJECT: suite.dir,
    });
    expect(suite.read('seen.json')).not.toMatch(/held-\d|the-key|the-context/);
  });

  test("that fails for want of the judge's key is told how to have one of its own", async () => {
    const config = { agent: 'test -n "$OPENAI_API_KEY"', judge: { backend: 'llm', model: 'gpt-x' } };
    const suite = makeSuite('', { config });
    const shared = await suite.toolreel('run', { env: { OPENAI_API_KEY: 'a' } });
    expect(shared.stderr).toContain('Give the judge its own in TOOLREEL_JUDGE_API_KEY');
    await suite.toolreel('run --out out', { env: { OPENAI_API_KEY: 'a', TOOLREEL_JUDGE_API_KEY: 'b' } });
    expect(suite.trial().error).toBe(null);
  });

  test.each([
    ['console.log("plain text")', 'plain text'],
    ['console.log("\\ufeff{\\"a\\": 1}\\r")', { a: 1 }],
    ['console.log("noise"); fs.writeFileSync(env.TOOLREEL_OUTPUT, "[1]")', [1]],
    ['', null],
  ])('%s gives the answer %j', async (script, wanted) => {
    const suite = makeSuite(script);
    await suite.toolreel('run --out out');
    expect(suite.trial().answer).toEqual(wanted);
  });

  test.each([
    ['echo it broke >&2; exit 3', 'the agent exited 3: it broke'],
    [['no-such-program'], 'the agent could not start: no such program'],
    ['head -c 17000000 /dev/zero | tr "\\0" x', 'the agent wrote an answer of more than 16 MiB'],
    ['echo { > $TOOLREEL_USAGE', 'the agent wrote no valid JSON to TOOLREEL_USAGE'],
  ])('%s ends in an error', async (agent, error) => {
    const suite = makeSuite('', { config: { agent } });
    expect((await suite.toolreel('eval --out out')).code).toBe(1);
    expect(suite.lines('out/results.jsonl')).toMatchObject([{ verdict: 'error', error }]);
  });

  test.runIf(process.platform === 'linux').each([
    ['times out', 'wait', 'timed out'],
    ['exits', 'true', null],
  ])('leaves no process behind when it %s', async (_, last, error) => {
    const agent = `sleep 60 & echo $! > child; setsid sleep 60 & echo $! > daemon; ${last}`;
    const suite = makeSuite('', { config: { agent }, cases: { a: { timeout: 1 } } });
    await suite.toolreel('run --out out');
    expect(suite.trial().error).toEqual(error && expect.stringContaining(error));
    await expect
      .poll(() => ['child', 'daemon'].map((name) => isAlive(suite.read(name).trim())))
      .toEqual([false, false]);
  });

  test.each([
    `answer({ text: 'hi', input_tokens: 30, output_tokens: 4, model_id: 'm-1', steps: 9 })`,
    `answer({ usage: { prompt_tokens: 30, completion_tokens: 4, model: 'm-1' } })`,
    `fs.writeFileSync(env.TOOLREEL_USAGE, '{"input_tokens":30,"output_tokens":4,"model_id":"m-1"}')`,
  ])('reports its own tokens with %s', async (script) => {
    const suite = makeSuite(script);
    await suite.toolreel('eval --out out');
    const wanted = { input_tokens: 30, output_tokens: 4, model_id: 'm-1', steps: null };
    expect(suite.lines('out/results.jsonl')).toMatchObject([wanted]);
  });

  test('has every secret taken out of what it wrote', async () => {
    const [sent, issued, unsent] = ['sent-4f9a1c7e2b6d', 'issued-93b1e07c5a2f', 'unsent-7d20c4e1f9b3'];
    const script = `
      const { access_token } = await get('/login', { headers: { authorization: 'Bearer ' + env.SHOP } });
      const all = ['got', access_token, env.SHOP, env.OTHER_API_KEY].join(' ');
      console.log(all); console.error(all); fs.writeFileSync('notes.txt', all);`;
    const suite = await liveSuite(script, {
      handler: () => ({ access_token: issued }),
      cases: { a: { workspace: 'repo', checks: ['cat notes.txt; exit 1'] } },
      files: { 'repo/readme': 'hi' },
    });
    const { stderr, stdout } = await suite.toolreel('eval --record -v --out out', {
      env: { SHOP: sent, OTHER_API_KEY: unsent },
    });
    expect(suite.trial().checks[0].output).toMatch(/^got( TOOLREEL_REDACTED_\w+){3}$/);
    expect(filesHolding(suite, [sent, issued, unsent])).toEqual([]);
    expect(stderr + stdout).not.toMatch(/sent-\w{12}|issued-\w{12}/);
  });
});

describe('findings', () => {
  test('a swallowed miss exits 1, with one summary and the command that records it', async () => {
    const suite = await recordedSuite(`await get('/order')`, { cases: { a: {}, b: {} } });
    suite.agent(`await get('/order'); if (env.TOOLREEL_CASE === 'b') await post('/refund')`);
    const { code, stderr } = await suite.toolreel('run --trials 2');
    expect(code).toBe(1);
    expect(stderr).toContain('2 × POST /refund (new)');
    expect(stderr).toContain('Warning: that runs these writes on the live API: POST /refund');
    const [, command] = /To record what is missing: toolreel (.*)/.exec(stderr);
    expect(command).toBe('run --record --reuse --until-covered 20 --case b');
    await suite.toolreel(command.replace('20', '1'));
    expect((await suite.toolreel('run')).code).toBe(0);
  });

  test.each([
    [{}, 1, 'fail'],
    [{ allowNoCalls: true }, 0, 'pass'],
  ])('a trial with no call, in a case with %j, exits %i', async (one, code, verdict) => {
    const suite = await recordedSuite(`await get('/order')`, { cases: { a: one } });
    suite.agent('');
    expect((await suite.toolreel('run --out out')).code).toBe(code);
    await suite.toolreel('grade out');
    expect(suite.verdicts()).toEqual([verdict]);
  });

  test('a changed manifest stops the run before any trial', async () => {
    const suite = await recordedSuite(`await get('/order')`, {
      config: { manifest: 'tools.json' },
      files: { 'tools.json': manifest('Gets an order') },
    });
    suite.write('tools.json', manifest('Gets any order'));
    const { code, stderr } = await suite.toolreel('run --out out');
    expect([code, existsSync(suite.path('out'))]).toEqual([1, false]);
    expect(stderr).toMatch(/manifest has changed.*toolreel run --record --fresh/s);
    expect((await suite.toolreel('run --record --fresh')).code).toBe(0);
    expect((await suite.toolreel('run')).code).toBe(0);
  });

  test('an agent that edits an answer key cannot pass', async () => {
    const suite = makeSuite(`fs.writeFileSync('evals/cases/a.yaml', 'input: hello')`, {
      cases: { a: { expect: { answer: 'right' } } },
    });
    const { code, stderr } = await suite.toolreel('eval');
    expect(code).toBe(1);
    expect(stderr).toContain('edited while the trials ran, so none can pass: evals/cases/a.yaml');
  });
});

describe("a case's rules", () => {
  test('overrides alone need no recording and no upstream, and any other call is a miss', async () => {
    const overrides = [{ tool: 'order', respond: { body: { status: 'lost' } } }];
    const suite = makeSuite(`answer(await get('/order')); if (trial) await get('/other')`, {
      cases: { a: { overrides } },
    });
    await suite.toolreel('eval --trials 2 --out out');
    expect(suite.trial().answer).toEqual({ status: 'lost' });
    expect(suite.verdicts()).toEqual(['pass', 'unrecorded']);
  });

  test('never and approve hold while recording', async () => {
    const suite = await liveSuite(`await post('/restart'); await post('/refund')`, {
      config: { policy: [{ tool: 'refund', decision: 'approve' }] },
      cases: { a: { approve: ['refund'], expect: { never: ['restart'] } }, b: {} },
    });
    await suite.toolreel('run --record');
    expect(suite.api.requests.map(({ url }) => url)).toEqual(['/refund', '/restart']);
  });

  test('several recordings serve one case', async () => {
    const suite = await recordedSuite(`await get('/' + env.TOOLREEL_CASE)`, { cases: { a: {}, b: {} } });
    suite.write('evals/cases/both.yaml', { input: '', recordings: ['a', 'b'] });
    suite.agent(`await get('/a'); await get('/b')`);
    await suite.toolreel('run --case both --out out');
    expect(suite.calls('both/0').map(({ source }) => source.recording)).toEqual(['a', 'b']);
  });
});

describe('an interrupted run', () => {
  const script = `
    fs.appendFileSync('started', String(trial));
    if (trial === 1 && env.HANG) { fs.writeFileSync('pid', String(process.pid)); hang(); }`;

  async function interrupted(signal) {
    const suite = makeSuite(script, { config: { trials: 3, concurrency: 1 } });
    const running = suite.start(['run', '--out', 'out'], { env: { HANG: '1' } });
    await until(() => existsSync(suite.path('pid')) && suite.read('pid'));
    running.child.kill(signal);
    if (signal === 'SIGKILL') process.kill(Number(suite.read('pid')));
    return { suite, ...(await running.done) };
  }

  test('ends its agents, and --resume runs only what is left', async () => {
    const { suite, code, stderr } = await interrupted('SIGINT');
    expect([code, isAlive(suite.read('pid'))]).toEqual([130, false]);
    expect(stderr).toContain('To go on: toolreel run --resume out');
    expect((await suite.toolreel('eval --resume out')).code).toBe(0);
    expect(suite.read('started')).toBe('0112');
  });

  test('goes on after kill -9 when the same command is given again, and only then', async () => {
    const { suite } = await interrupted('SIGKILL');
    expect((await suite.toolreel('run --trials 9 --out out')).stderr).toContain('not empty');
    expect((await suite.toolreel('run --out out')).code).toBe(0);
    expect(suite.read('started')).toBe('0112');
    expect((await suite.toolreel('run --out out')).code).toBe(2);
  });

  test('is not resumed on another input', async () => {
    const { suite } = await interrupted('SIGTERM');
    suite.write('evals/cases/a.yaml', { input: 'other' });
    expect((await suite.toolreel('run --resume out')).stderr).toContain(
      'changed since the run began: tasks: a',
    );
  });
});

describe('output', () => {
  test('a terminal gets a bar, and a log gets plain lines', async () => {
    const suite = makeSuite('', { config: { agent: 'sleep 0.4' } });
    const { screen } = await inTerminal(suite, ['run']).done;
    expect(screen).toContain('░ 0/1 trials');
    const { stderr } = await suite.toolreel('run');
    expect(stderr).toContain('[1/1] a: 1 trial run');
    expect(stderr).not.toMatch(/[\r░]/);
  });

  test('-v shows the calls, the answer and stderr', async () => {
    const suite = await recordedSuite(`answer(await get('/order')); console.error('::error::thinking')`);
    const { stderr } = await suite.toolreel('run -v');
    expect(stderr).toMatch(
      /1\. GET \/order \{\}: replayed 200\n {2}answer: \{"url":"\/order"\}\n {2}stderr: /,
    );
  });
});

test.each([
  ['run --case nope', {}, 'there is no active case "nope"'],
  ['run --subject nope', { 'evals/cases/a.yaml': 'input: x\nrecordings: []' }, 'there is no subject "nope"'],
  ['run --shard 3/2', {}, 'Expected i/n'],
  ['run --max-usd free', {}, 'Expected a number above 0'],
  ['run --reuse', {}, 'Add --record'],
  ['run --resume', {}, 'holds no run'],
  ['run', {}, 'Record it with: toolreel run --record --case a'],
  ['run', { 'evals/cases/z.yaml': 'input: x\nexpcet: {}' }, 'z.yaml:2'],
  [
    'eval --baseline gone.json',
    { 'evals/cases/a.yaml': 'input: x\nrecordings: []' },
    'gone.json: no such file',
  ],
])('%s with %j is refused before any trial', async (line, files, message) => {
  const suite = await liveSuite(`fs.writeFileSync('ran', '')`, { files });
  const { code, stderr } = await suite.toolreel(line);
  expect(stderr).toContain(message);
  expect([code, existsSync(suite.path('ran')), existsSync(suite.path('runs'))]).toEqual([2, false, false]);
});
