import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startApi } from '../../support/api.js';
import { makeSuite } from '../../support/suite.js';

const TURNS = 30;
const AGENT = `
const messages = [{ role: 'user', content: 'Read every page.' }];
const tools = [{ type: 'function', function: { name: 'read', description: env.ABOUT, parameters: { type: 'object' } } }];
for (let page = 0; page < ${TURNS}; page++) {
  const body = JSON.stringify({ model: 'm', messages, tools });
  const headers = { 'content-type': 'application/json' };
  const reply = await (await fetch(env.LLM + '/chat/completions', { method: 'POST', headers, body })).json();
  const content = await (await fetch(env.API + '/pages/' + page)).text();
  messages.push(reply.choices[0].message, { role: 'tool', tool_call_id: 'call_' + page, content });
}
answer(JSON.stringify(messages).length);
`;

test.each(['recorded', 'live'])(
  'a long conversation with a %s model is stored once, and read whole',
  async (replay) => {
    let turn = 0;
    const api = await startApi(({ url }) => {
      if (url.startsWith('/pages'))
        return { text: Array.from({ length: 200 }, (_, at) => `${url}.${at}`).join(' ') };
      const page = turn++ % TURNS;
      const asked = {
        id: `call_${page}`,
        type: 'function',
        function: { name: 'read', arguments: `{"page":${page}}` },
      };
      return {
        object: 'chat.completion',
        model: 'm',
        choices: [{ message: { role: 'assistant', tool_calls: [asked] } }],
      };
    });
    const upstreams = {
      llm: { kind: 'model', url: `${api.url}/v1`, env: 'LLM', replay },
      api: { url: api.url, env: 'API' },
    };
    const expected = { calls: [{ tool: 'GET /pages/29' }] };
    const suite = makeSuite(AGENT, { config: { upstreams }, cases: { a: { expect: expected } } });
    const first = await suite.toolreel('run --record --out first');
    expect(first.code, first.stderr).toBe(0);
    const [take] = suite
      .files('recordings/a/takes')
      .map((file) => `recordings/a/takes/${file.split('/').at(-1)}`);
    for (const file of [take, 'first/trials/agent/a/0/trajectory.jsonl', '.toolreel/journal.db'])
      expect(statSync(suite.path(file)).size, file).toBeLessThan(4 * suite.trial('a/0', 'first').answer);

    expect(await suite.toolreel('run --out out')).toMatchObject({ code: 0 });
    expect(turn).toBe(replay === 'live' ? 2 * TURNS : TURNS);
    const { stdout } = await suite.toolreel('trajectory --json');
    const whole = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(whole.findLast(({ kind }) => kind === 'model').request.body.messages).toHaveLength(2 * TURNS - 1);
    const { readTrajectory } = await import('../../../src/evaluation/runs/trial.js');
    expect(readTrajectory(suite.path('out'), { subject: 'agent', case: 'a', trial: 0 })).toEqual(whole);
    if (replay === 'live') {
      expect((await suite.toolreel('run --out edited', { env: { ABOUT: 'Edited.' } })).code).not.toBe(0);
      return;
    }
    const stored = suite.json(take);
    suite.write(take, { ...stored, calls: stored.calls.toSpliced(10, 1) });
    expect((await suite.toolreel('run --out damaged')).stderr).toMatch(
      /calls\[11\]\.request\.change: its base, \d+, is not/,
    );
  },
);
