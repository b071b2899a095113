import { chmodSync, existsSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { succeeded } from '../../../src/project/trajectory/entry.js';
import { startApi } from '../../support/api.js';
import { ownToolsProject } from '../../support/own-tools.js';
import { makeSuite } from '../../support/suite.js';

const command = { kind: 'command' };

test('git is recorded with its bytes and exit codes, and replays without a repository', async () => {
  const project = ownToolsProject(
    {
      'toolreel.yaml': {
        upstreams: { git: command },
        tools: { 'git status': { readOnly: true } },
        policy: [{ tool: 'git push', decision: 'deny' }],
      },
      'agent.sh': `
      git init -q repo; git -C repo status -sb --porcelain=v2 | wc -l
      id=$(printf '\\377\\000\\n' | git -C repo hash-object -w --stdin)
      git -C repo cat-file blob $id | od -An -tx1
      (sleep 1; echo late) | git hash-object --stdin
      printf 'user.a\\nuser.b\\n' | while read name; do git -C repo config $name; echo $name $?; done
      bash -lc 'git -C repo log' 2>&1; echo log $?
      "$NODE" -e 'child_process.execFile("git", ["-C", "repo", "status", "-s"], (error) => console.log("open stdin", error))'
      git frobnicate --password "$DB_PASSWORD" --token tQ83hfk2Lq9xPz7vWm41 2>/dev/null
      [ -z "$1" ] || git --bare --namespace x push; echo $?`,
    },
    { NODE: process.execPath, DB_PASSWORD: 'Xk29fjq0Lm3z' },
  );
  const recording = await project.session('record', ['sh', 'agent.sh']);
  expect(recording.stdout).toMatch(
    /ff 00 0a\n[\da-f]{40}\nuser.a 1\nuser.b 1\n.*fatal.*log 128\nopen stdin null\n/s,
  );
  expect(recording.calls[4].args).toEqual({ argv: ['hash-object', '--stdin'], stdin: 'late\n' });
  expect(project.takes()).not.toMatch(/Xk29fjq0|tQ83hfk2/);

  rmSync(project.path('repo'), { recursive: true });
  const replay = await project.session('replay', ['sh', 'agent.sh']);
  expect(replay).toMatchObject({ code: 0, stdout: recording.stdout });
  expect(existsSync(project.path('repo'))).toBe(false);
  const summary = replay.calls.map((call) => [call.tool, call.effect, succeeded(call)]);
  expect(summary.slice(-3, -1)).toEqual([
    ['git', 'write', false],
    ['git status', 'read', true],
  ]);

  const pushed = await project.session('replay', ['sh', 'agent.sh', 'push']);
  expect(pushed).toMatchObject({ code: 1, stdout: expect.stringMatching(/\n126\n$/) });
  expect(pushed.calls.at(-1).outcome).toBe('blocked');
});

test.runIf(process.platform === 'linux')(
  "a command's own requests are no state, and the agent's meanwhile are",
  async () => {
    const api = await startApi(({ url }) => ({ url }));
    const project = ownToolsProject({
      'toolreel.yaml': { upstreams: { api: api.url, deploy: command } },
      'bin/deploy':
        '#!/bin/sh\nwhile [ ! -e go ]; do sleep 0.1; done\ncurl -s -X POST "$1/inner"\necho done >/dev/stderr',
      'agent.sh': `PATH=$PATH:$PWD/bin
      deploy $TOOLREEL_URL 2>&1 >out & sleep 1; curl -s -X POST $TOOLREEL_URL/beside >/dev/null; touch go; wait
      cat out; curl -s $TOOLREEL_URL/after`,
    });
    chmodSync(project.path('bin/deploy'), 0o755);
    const recording = await project.session('record', ['sh', 'agent.sh']);
    expect(recording.stdout).toBe('done\n{"url":"/inner"}{"url":"/after"}');
    expect(recording.calls.filter(({ parent }) => parent).map(({ tool }) => tool)).toEqual(['POST /inner']);
    expect(await project.session('replay', ['sh', 'agent.sh'])).toMatchObject({
      code: 0,
      stdout: recording.stdout,
    });
  },
);

test("a workspace's own server and command run in each trial's copy, and policy holds for them", async () => {
  const suite = makeSuite(
    `const { execSync } = await import('node:child_process');
     const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
     const rpc = (id, method, params) => fetch(env.TOOLREEL_URL_FILES, { method: 'POST', headers, body: JSON.stringify({ jsonrpc: '2.0', id, method, params }) }).then((r) => r.text());
     await rpc(1, 'initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'a', version: '1' } });
     await rpc(2, 'tools/call', { name: 'write_file', arguments: { path: 'by-server.txt' } });
     execSync('touch by-command.txt; touch secret; true', { stdio: 'ignore' });
     answer(String(execSync('realpath .')).trim() === process.cwd());`,
    {
      cases: {
        a: {
          workspace: 'repo',
          checks: ['test -e by-server.txt -a -e by-command.txt -a ! -e secret', 'touch checked'],
          expect: { answer: true },
        },
      },
      config: {
        upstreams: {
          files: { command: [process.execPath, 'server.cjs'], replay: 'live' },
          touch: { ...command, replay: 'live' },
          realpath: command,
        },
        policy: [{ tool: 'touch secret', decision: 'approve' }],
      },
      files: {
        'repo/README': 'hello',
        'server.cjs': `require('readline').createInterface(process.stdin).on('line', (line) => {
          const { id, params } = JSON.parse(line);
          if (params.name) require('fs').writeFileSync(params.arguments.path, 'x');
          const result = params.name ? { content: [] } : { protocolVersion: '2025-06-18', capabilities: {}, serverInfo: { name: 's', version: '1' } };
          console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
        });`,
      },
    },
  );
  expect(await suite.toolreel('run --record --out recorded')).toMatchObject({ code: 0 });
  const replay = await suite.toolreel('run --out out');
  expect(replay.stderr).toMatch(/ran for real in the trial's copy.*touch, write_file/);
  expect(suite.trial()).toMatchObject({ answer: true, checks: [{ exitCode: 0 }, { exitCode: 0 }] });
  expect(
    suite
      .calls()
      .filter(({ kind }) => kind === 'tool')
      .map(({ outcome }) => outcome),
  ).toEqual(['live', 'live', 'blocked', 'replayed']);
  expect(suite.files().filter((file) => /^(repo\/)?by-/.test(file))).toEqual([]);
});
