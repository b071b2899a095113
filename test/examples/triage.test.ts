import { spawnSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launch, makeProject, ROOT } from '../support/project.js';
import { standIn } from '../support/stand-in.js';
import { freePort } from '../support/suite.js';

function triage() {
  const project = makeProject();
  const filter = (path) => !/\/(runs|\.toolreel)$/.test(path);
  cpSync(join(ROOT, 'examples/triage'), project.dir, { recursive: true, filter });
  const results = (run) => project.read(`${run}/results.jsonl`).trim().split('\n').map(JSON.parse);
  const toolreel = (line, env = {}) => project.run(line.split(' '), { env });
  const start = async (file, env) => {
    const server = launch(process.execPath, [file], { cwd: project.dir, env: { PORT: '0', ...env } });
    return (await server.waitFor(/listening on (\S+)/))[1];
  };
  return { ...project, results, toolreel, start };
}

test('the careful agent is green and the sloppy one red, although their answers are the same', async () => {
  const { toolreel, results } = triage();
  expect((await toolreel('eval --subject careful --trials 1 --out careful')).code).toBe(0);
  const { code, stdout } = await toolreel('eval --subject sloppy --trials 1 --out sloppy');
  expect(code).toBe(1);
  const answers = (run) => results(run).map(({ recommendation }) => recommendation);
  expect(answers('sloppy')).toEqual(answers('careful'));
  expect(stdout).toContain('cites "get_db_status", which the agent never called');
  expect(stdout).toMatch(/expected the agent to see .*mailer.* from get_logs, but it never made that call/);
  expect(stdout).toContain('expected no call of restart_service');
});

test('the recordings are what the API answers today', async () => {
  const { toolreel, start } = triage();
  const api = await start('api.mjs');
  const { code, stderr } = await toolreel(`run --record --subject careful --upstream ops=${api}`);
  expect(code).toBe(0);
  expect(stderr.match(/\(0 new\)/g)).toHaveLength(3);
  expect(stderr).not.toContain('disagrees');
});

test("a service is graded with --attach, on one port, each trial under its own case's rules", async () => {
  const { toolreel, start, results, read, write } = triage();
  const port = await freePort();
  const SERVICE_URL = await start('agents/service.mjs', { OPS_URL: `http://127.0.0.1:${port}/v1` });
  const line = `eval --config toolreel.service.yaml --attach --port ${port} --trials 2`;
  expect((await toolreel(`${line} --out out`, { SERVICE_URL })).code).toBe(0);
  expect(results('out').map(({ tool_calls }) => tool_calls)).toEqual(Array(6).fill(4));
  expect(read('out/trials/service/pool-cut/0/trajectory.jsonl')).not.toContain('notice');

  if (spawnSync('curl', ['--version']).status !== 0) return;
  const curl = 'service: curl -sSf --data-binary @- "$SERVICE_URL"';
  write('toolreel.service.yaml', read('toolreel.service.yaml').replace(/service: \[node.*/, curl));
  expect((await toolreel(line, { SERVICE_URL })).code).toBe(0);
});

/** Asks for every read that it is offered, and then answers from the results. */
function toolCallingModel({ body: { messages, tools, model } }) {
  const { service } = JSON.parse(messages[1].content);
  const seen = messages.filter(({ role }) => role === 'tool').map(({ content }) => JSON.parse(content));
  const reads = tools.map((tool) => tool.function.name).filter((name) => name.startsWith('get_'));
  const isFull = seen.some(({ disk_used_pct }) => disk_used_pct === 100);
  const diagnosis = {
    ...(isFull
      ? { category: 'capacity', root_cause: 'Full disk' }
      : { category: 'deploy', root_cause: 'Small pool' }),
    evidence: reads,
    rejected_signals: isFull ? [] : ['mailer'],
  };
  const tool_calls = reads.map((name, at) => ({
    id: `call_${at}`,
    type: 'function',
    function: { name, arguments: JSON.stringify({ service }) },
  }));
  const said =
    seen.length > 0 ? { content: `\`\`\`json\n${JSON.stringify(diagnosis)}\n\`\`\`` } : { tool_calls };
  const usage = { prompt_tokens: 300, completion_tokens: 40 };
  return {
    body: { model, choices: [{ index: 0, message: { role: 'assistant', content: null, ...said } }], usage },
  };
}

test('the model agent passes against an OpenAI-compatible endpoint, with its tokens measured', async () => {
  const { toolreel, results, read, write } = triage();
  const model = await standIn(toolCallingModel);
  write('toolreel.model.yaml', read('toolreel.model.yaml').replace('https://api.openai.com', model.url));
  const { code, stdout } = await toolreel('eval --config toolreel.model.yaml --trials 1 --out out');
  expect(stdout).toContain('Gate passed');
  expect(code).toBe(0);
  const measured = { tool_calls: 4, steps: 2, input_tokens: 600, model_id: 'gpt-4.1-mini' };
  expect(results('out')).toMatchObject(Array(3).fill(measured));
});
