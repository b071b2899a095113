import { spawn } from 'node:child_process';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';

export const ROOT = resolve(import.meta.dirname, '../..');
export const BIN = join(ROOT, 'dist/toolreel.js');

/** The machine's own proxy, CI, model and Toolreel settings must not reach a test. */
export const cleanEnv = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(toolreel_|otel_|github_|typesafe_|cloudflare_|openai_|anthropic_)|_proxy$/i.test(name),
  ),
);

/** Starts a program; it is killed when the test ends. */
export function launch(command, args, { cwd = undefined, env = {}, input = undefined } = {}) {
  const child = spawn(command, args, { cwd, env: { ...cleanEnv, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  const done = new Promise((settle, reject) => {
    child.on('error', reject).on('close', (code, signal) => settle({ code, signal, ...output }));
  });
  onTestFinished(() => void child.kill('SIGKILL'));

  async function waitFor(pattern) {
    for (;;) {
      const exited = child.exitCode !== null || child.signalCode !== null;
      await new Promise((wake) => setTimeout(wake, 10));
      const match = pattern.exec(output.stderr + output.stdout);
      if (match) return match;
      if (exited) throw new Error(`ended before printing ${pattern}:\n${output.stderr}${output.stdout}`);
    }
  }
  return { child, output, done, waitFor };
}

/** A temporary project folder in which the built command runs. Objects are written as JSON. */
export function makeProject(files = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'toolreel-test-')));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  const project = {
    dir,
    path: (name) => join(dir, name),
    read: (name) => readFileSync(join(dir, name), 'utf8'),
    write(name, content) {
      mkdirSync(dirname(join(dir, name)), { recursive: true });
      const isText = typeof content === 'string' || content instanceof Uint8Array;
      writeFileSync(join(dir, name), isText ? content : JSON.stringify(content, null, 2));
    },
    /** Every file under a folder, relative to the project. */
    files: (under = '.') =>
      readdirSync(join(dir, under), { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => join(entry.parentPath, entry.name).slice(dir.length + 1))
        .sort(),
    start: (args, options = {}) => launch(process.execPath, [BIN, ...args], { cwd: dir, ...options }),
    run: (args, options = {}) => project.start(args, options).done,
  };
  for (const [name, content] of Object.entries(files)) project.write(name, content);
  return project;
}
