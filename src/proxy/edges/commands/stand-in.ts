// The program behind each script in the folder of stand-ins. It runs once for every call, so it loads little.
import { isUtf8 } from 'node:buffer';
import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { askToolreel, type ToolreelReply } from '../own-tools/ask-toolreel.js';
import { readCommandInput } from './stdin.js';

/** What a shell gives for a command that it found and could not run. */
const EXIT_REFUSED = 126;
/** Each trial's copy has another path. */
const WORKSPACE = '{TOOLREEL_WORKSPACE}';

const [ownUrl = '', projectRoot = '', name = '', ...argv] = process.argv.slice(2);
const {
  TOOLREEL_TOOLS_URL: sessionUrl,
  TOOLREEL_WORKSPACE: workspace,
  TOOLREEL_INSIDE: inside,
} = process.env;
// The variable may name one of several sessions behind the same listener.
const url = sessionUrl?.startsWith(`${new URL(ownUrl).origin}/`) ? sessionUrl : ownUrl;
const headers = { 'x-toolreel-stand-in': name, ...(inside && { 'x-toolreel-inside': inside }) };

const stored = (text: string): string => (workspace ? text.replaceAll(workspace, WORKSPACE) : text);

function asJson(bytes: Buffer): string | { base64: string } {
  return isUtf8(bytes) ? stored(bytes.toString()) : { base64: bytes.toString('base64') };
}

function asBytes(json: unknown = ''): Buffer {
  if (typeof json === 'string') return Buffer.from(workspace ? json.split(WORKSPACE).join(workspace) : json);
  const base64 = (json as { base64?: unknown } | null)?.base64;
  return typeof base64 === 'string' ? Buffer.from(base64, 'base64') : Buffer.from(JSON.stringify(json));
}

async function reportOfRun(run: string, stdin: Buffer): Promise<object> {
  try {
    const { runRealProgram } = await import('./real-program.js');
    const { stdout, stderr, exitCode, leftStdin } = await runRealProgram(name, argv, stdin, run);
    return {
      result: { stdout: asJson(stdout), stderr: asJson(stderr), exitCode, leftStdin: leftStdin || undefined },
    };
  } catch (error) {
    return { fault: (error as Error).message };
  }
}

function print(stream: NodeJS.WriteStream, bytes: Buffer): Promise<unknown> {
  // A reader such as `head` may leave early.
  return new Promise((done) => stream.on('error', done).write(bytes, done));
}

async function call(): Promise<number> {
  const ask = (path: string, message: object): Promise<ToolreelReply> =>
    askToolreel(`${url}/${path}`, message, headers);
  const input = await readCommandInput().catch(async (error: Error) => {
    await ask(`commands/${name}`, { fault: error.message });
    throw error;
  });
  if (input.isCut)
    process.stderr.write(
      `toolreel: stdin fell silent, so ${name} gets what has come. TOOLREEL_STDIN_SECONDS sets the wait.\n`,
    );
  const args = {
    argv: argv.map(stored),
    stdin: input.bytes.length > 0 ? asJson(input.bytes) : undefined,
    cwd: relative(realpathSync(workspace ?? projectRoot), process.cwd()) || undefined,
  };
  let reply = await ask(`commands/${name}`, { args });
  if (reply.run) reply = await ask(`runs/${reply.run}`, await reportOfRun(reply.run, input.bytes));
  if (reply.error) throw new Error(String(reply.error.message));
  const { stdout, stderr, exitCode, leftStdin } = reply.result as Record<string, unknown>;
  if (input.bytes.length > 0) input.settle(!leftStdin);
  if (stdout) await print(process.stdout, asBytes(stdout));
  if (stderr) await print(process.stderr, asBytes(stderr));
  return Number.isInteger(exitCode) ? Number(exitCode) : 1;
}

call().then(process.exit, async (error: Error) => {
  await print(process.stderr, Buffer.from(`${name}: ${error.message}\n`));
  process.exit(EXIT_REFUSED);
});
