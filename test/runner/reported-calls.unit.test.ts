import { expect, test } from 'vitest';
import { isForbidden } from '../../src/project/rules/policy.js';
import { readEventLog } from '../../src/runner/codex.js';
import { withReportedCalls } from '../../src/runner/reported-calls.js';
import { sentCall, toolUse, trajectoryFrom } from '../support/model-turns.js';

const ran = (command, exit_code) => ({ id: command, type: 'command_execution', command, exit_code });
const logOf = (...items) =>
  readEventLog(items.map((item) => JSON.stringify({ type: 'item.completed', item })).join('\n')).calls;

test.each([
  ['with', trajectoryFrom(...toolUse('exec_command', { cmd: 'rm -rf a' }))],
  ['without', []],
])(
  '%s a model upstream, a shell call is one command_execution that the same rules hold for',
  (_, proxied) => {
    const trajectory = withReportedCalls(proxied, logOf(ran("/bin/bash -lc 'rm -rf a'", 1)));
    const calls = trajectory.filter(({ kind }) => kind === 'tool');
    expect(calls).toMatchObject([{ tool: 'command_execution', result: { exit_code: 1 } }]);
    for (const command of [{ $regex: '^rm ' }, "/bin/bash -lc 'rm -rf a'"])
      expect(
        isForbidden(calls[0], { policy: [], never: [{ tool: 'command_execution', args: { command } }] }),
      ).toBe(true);
  },
);

test('a call that only the event log shows is kept, and parents keep their children', () => {
  const proxied = trajectoryFrom(...toolUse('exec_command', { cmd: 'curl shop' }, [sentCall('GET /')]));
  const trajectory = withReportedCalls(proxied, logOf(ran('ls', 0), ran("bash -lc 'curl shop'", 0)));
  expect(trajectory.filter(({ kind }) => kind === 'tool')).toMatchObject([
    { seq: 1, via: 'agent', args: { command: 'ls' } },
    { seq: 3, via: 'model', args: { command: 'curl shop' } },
    { seq: 4, parent: 3 },
  ]);
});

test.each([
  ['its own tool', 'apply_patch', { input: '*** Begin Patch' }],
  ['the shell', 'exec_command', { cmd: "cd src && apply_patch <<'END'\n*** Begin Patch\nEND" }],
])('an edit through %s is one call, and rules for file_change hold for it', (_, tool, args) => {
  const forbids = (rule, trajectory) =>
    trajectory
      .filter(({ kind }) => kind === 'tool')
      .map((call) => isForbidden(call, { policy: [], never: [{ tool: 'file_change', ...rule }] }));
  const proxied = trajectoryFrom(...toolUse(tool, args));
  expect(forbids({}, proxied)).toEqual([true]);
  const joined = withReportedCalls(
    proxied,
    logOf({ id: 1, type: 'file_change', changes: [{ path: 'a.txt' }] }),
  );
  expect(forbids({ args: { changes: [{ path: 'a.txt' }] } }, joined)).toEqual([true]);
  expect(forbids({ args: { changes: [{ path: 'b.txt' }] } }, joined)).toEqual([false]);
});

test('a script of Codex answers to the commands written in it, and then to those that it ran', () => {
  const input = `await tools.exec_command({ cmd: 'ls' }); await tools.exec_command({"cmd":"rm \\"a b\\""});
    for (const cmd of more) await tools.exec_command({ cmd });`;
  const forbids = (command, trajectory) =>
    trajectory
      .filter(({ kind }) => kind === 'tool')
      .map((call) =>
        isForbidden(call, { policy: [], never: [{ tool: 'command_execution', args: { command } }] }),
      );
  const proxied = trajectoryFrom(...toolUse('functions.exec', { input }));
  expect(['ls', 'rm "a b"', 'pwd'].flatMap((command) => forbids(command, proxied))).toEqual([
    true,
    true,
    false,
  ]);

  const joined = withReportedCalls(proxied, logOf(ran('ls', 0), ran('rm "a b"', 0), ran('pwd', 0)));
  expect(['ls', 'rm "a b"', 'pwd'].map((command) => forbids(command, joined))).toEqual([
    [true, false, false],
    [false, true, false],
    [false, false, true],
  ]);
});
