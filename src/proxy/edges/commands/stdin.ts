import {
  closeSync,
  constants,
  fstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  writeSync,
} from 'node:fs';

/** How long an open stdin may stay silent when no program is seen to feed it: its parent just never closed it. */
const IDLE_MS = 250;
const FED_SECONDS = Number(process.env.TOOLREEL_STDIN_SECONDS) || 5;
const MAX_BYTES = 32 * 2 ** 20;
const IS_LINUX = process.platform === 'linux';
const REOPENED = '/proc/self/fd/0';

/** What a command is given on stdin. */
export interface CommandInput {
  bytes: Buffer;
  /** A program that feeds it was still running, and silent. */
  isCut?: boolean;
  /** Leaves stdin as the real program would. One that reads none must not eat the lines of a `while read` loop. */
  settle(wasRead: boolean): void;
}

function linkAt(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}

/** Whether it is another program's stdout, as in a pipeline. */
function isFed(): boolean {
  if (!fstatSync(0).isFIFO()) return false;
  if (!IS_LINUX) return true;
  const pipe = linkAt(REOPENED);
  return readdirSync('/proc').some((pid) => /^\d/.test(pid) && linkAt(`/proc/${pid}/fd/1`) === pipe);
}

/** Linux can open the file anew, which leaves the shared position where it is. */
function fromFile(): CommandInput {
  if (!IS_LINUX) return { bytes: readFileSync(0), settle() {} };
  const position = Number(/pos:\s*(\d+)/.exec(readFileSync('/proc/self/fdinfo/0', 'latin1'))?.[1]);
  return {
    bytes: readFileSync(REOPENED).subarray(position),
    settle: (wasRead) => wasRead && readFileSync(0),
  };
}

/** On Linux, a pipe's reader can open its other end. */
function putBack(bytes: Buffer): void {
  if (!IS_LINUX || !fstatSync(0).isFIFO()) return;
  const end = openSync(REOPENED, constants.O_WRONLY | constants.O_NONBLOCK);
  const isWhole = writeSync(end, bytes) === bytes.length;
  closeSync(end);
  if (!isWhole)
    process.stderr.write('toolreel: the command read no stdin, and too much came to put it back.\n');
}

function fromStream(): Promise<CommandInput> {
  const { stdin } = process;
  const pieces: Buffer[] = [];
  let size = 0;
  return new Promise((resolve, reject) => {
    let timer: NodeJS.Timeout;
    const end = (isCut = false): void => {
      clearTimeout(timer);
      stdin.removeAllListeners('data').pause();
      const bytes = Buffer.concat(pieces);
      resolve({ bytes, isCut, settle: (wasRead) => wasRead || putBack(bytes) });
    };
    // On a busy machine a timer can fall due while bytes wait to be read, so they get one more turn.
    const afterSilence = (ms: number, then: () => void): void => {
      const before = size;
      clearTimeout(timer);
      timer = setTimeout(() => setImmediate(() => size === before && !stdin.readableEnded && then()), ms);
    };
    const wait = (): void =>
      afterSilence(IDLE_MS, () => (isFed() ? afterSilence(FED_SECONDS * 1000, () => end(true)) : end()));
    stdin.on('end', end).on('error', () => end());
    stdin.on('data', (piece: Buffer) => {
      pieces.push(piece);
      size += piece.length;
      if (size <= MAX_BYTES) return wait();
      stdin.pause();
      reject(new Error(`its stdin is longer than ${MAX_BYTES / 2 ** 20} MiB`));
    });
    wait();
  });
}

/** A terminal is no input. An open stdin counts as ended once it falls silent. */
export async function readCommandInput(): Promise<CommandInput> {
  const kind = fstatSync(0);
  if (kind.isFile()) return fromFile();
  return kind.isFIFO() || kind.isSocket() ? fromStream() : { bytes: Buffer.alloc(0), settle() {} };
}
