import { spawn } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import { onTestFinished } from 'vitest';
import { BIN, cleanEnv } from './project.js';

const IN_A_PTY = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))';

/** Runs the built command in a real pseudo-terminal. */
export function inTerminal(project, args) {
  const child = spawn('python3', ['-c', IN_A_PTY, process.execPath, BIN, ...args], {
    cwd: project.dir,
    env: cleanEnv,
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  let raw = '';
  let seen = 0;
  child.stdout.setEncoding('utf8').on('data', (text) => {
    raw += text;
  });
  const screen = (from = 0) => stripVTControlCharacters(raw.slice(from)).replaceAll('\r', '');
  const done = new Promise((settle) => child.on('close', (code) => settle({ code, screen: screen(), raw })));

  /** Waits for the prompt, types the keys, and returns what was shown since the last ones. */
  async function type(prompt, keys) {
    while (!prompt.test(screen(seen))) {
      if (child.exitCode !== null) throw new Error(`ended before printing ${prompt}:\n${screen()}`);
      await new Promise((wake) => setTimeout(wake, 10));
    }
    const shown = screen(seen);
    seen = raw.length;
    child.stdin.write(keys);
    return shown;
  }
  return { type, done };
}
