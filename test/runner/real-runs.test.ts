import { expect, test } from 'vitest';
import { startApi } from '../support/api.js';
import { withPackage } from '../support/own-tools.js';
import { makeSuite } from '../support/suite.js';

test('eval names the tool that ran for real, and no longer once it is wrapped as the message says', async () => {
  const asked = {
    id: 'c1',
    type: 'function',
    function: { name: 'run_sql', arguments: '{"query":"DELETE"}' },
  };
  const model = await startApi(({ json }) => {
    const message = json().messages.length > 1 ? { content: 'done' } : { tool_calls: [asked] };
    return {
      object: 'chat.completion',
      model: 'm',
      choices: [{ message: { role: 'assistant', ...message } }],
    };
  });
  const agentWith = (wrap) => `
    const { recorded } = await import('toolreel/tools');
    const fn = async () => (fs.appendFileSync('ran.txt', 'x'), 'deleted');
    const messages = [{ role: 'user', content: input }];
    const ask = async () => (await post('/v1/chat/completions', { model: 'm', messages })).choices[0].message;
    messages.push(await ask());
    messages.push({ role: 'tool', tool_call_id: 'c1', content: await (${wrap})({ query: 'DELETE' }) });
    answer((await ask()).content);`;
  const suite = withPackage(
    makeSuite(agentWith('fn'), {
      cases: { a: { expect: { calls: [{ tool: 'run_sql', times: 1, succeeded: true }] } } },
      config: { upstreams: { model: { kind: 'model', url: model.url } } },
    }),
  );
  const { stderr } = await suite.toolreel('eval');
  expect(stderr).toContain('ran for real in replay: run_sql\n');

  suite.agent(agentWith(/recorded\(.*?\)/.exec(stderr)[0]));
  await suite.toolreel('run --record');
  expect(await suite.toolreel('eval')).toMatchObject({
    code: 0,
    stderr: expect.not.stringContaining('for real'),
  });
  expect(suite.read('ran.txt')).toBe('xx');
});
