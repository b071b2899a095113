import { createWriteStream, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { messageOf, ToolreelError } from '../../base/errors.js';
import { trajectoryLines } from '../../project/trajectory/lines.js';
import type { Runtime } from '../../proxy/runtime.js';

/** `--trajectory`: the sessions of a process, one after another. */
export class TrajectoryFile {
  private writing: Promise<void> = Promise.resolve();
  private isStarted = false;
  private fault: unknown;

  constructor(
    private readonly file: string,
    private readonly runtime: Runtime,
  ) {}

  private write(lines: AsyncIterable<string> | string[]): void {
    const flags = this.isStarted ? 'a' : 'w';
    this.isStarted = true;
    this.writing = this.writing
      .then(() => {
        mkdirSync(dirname(this.file), { recursive: true });
        return pipeline(lines, createWriteStream(this.file, { flags }));
      })
      .catch((error: unknown) => {
        this.fault ??= error;
      });
  }

  add(session: { key: number; id: string }): void {
    this.write(trajectoryLines(this.runtime.trajectory(session)));
  }

  async close(): Promise<void> {
    if (!this.isStarted) this.write([]);
    await this.writing;
    if (!this.fault) return;
    throw new ToolreelError(
      'unwritable_file',
      `${this.file}: cannot be written (${messageOf(this.fault)})`,
      'The journal still has it: toolreel trajectory --json',
    );
  }
}
