import { type ChildProcess, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, messageOf } from '../../../base/errors.js';
import { endProcessTree, OWN_GROUP } from '../../../base/processes/tree.js';
import type { RpcMessage } from '../../../traffic/calls/rpc-message.js';
import { parseMessages } from '../../../traffic/mcp/messages.js';

/** How long a server may take to end by itself once its stdin is closed. */
const EXIT_GRACE_MS = 1000;

export interface ServerListener {
  onMessage(message: RpcMessage): void;
  onExit(cause: Error): void;
}

/** An MCP server on stdio. Its stderr is Toolreel's; a line on its stdout that is no message is passed over. */
export class ServerProcess {
  private readonly child: ChildProcess;
  private readonly ended: Promise<void>;

  constructor([program = '', ...args]: readonly string[], cwd: string, listener: ServerListener) {
    const { TOOLREEL_CONTROL_TOKEN: _token, ...env } = process.env;
    this.child = spawn(program, args, { cwd, env, stdio: ['pipe', 'pipe', 'inherit'], ...OWN_GROUP });
    this.child.stdin?.on('error', () => {});
    createInterface({ input: this.child.stdout as Readable }).on('line', (line) => {
      for (const message of parseMessages(line)) listener.onMessage(message);
    });
    this.ended = new Promise<Error>((resolve) => {
      this.child.once('error', (error) => {
        const cause = codeOf(error) === 'ENOENT' ? 'no such program' : messageOf(error);
        resolve(new Error(`cannot run "${program}": ${cause}`));
      });
      this.child.once('close', (code, signal) =>
        resolve(new Error(`the server ended with ${signal ?? `exit code ${code}`}`)),
      );
    }).then((cause) => listener.onExit(cause));
  }

  write({ text }: RpcMessage): void {
    this.child.stdin?.write(`${text}\n`);
  }

  async close(): Promise<void> {
    this.child.stdin?.end();
    await Promise.race([this.ended, sleep(EXIT_GRACE_MS, undefined, { ref: false })]);
    await endProcessTree(this.child);
  }
}
