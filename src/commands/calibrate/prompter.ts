import { createInterface, type Interface } from 'node:readline';
import { ToolreelError } from '../../base/errors.js';
import { print } from '../../base/text/terminal.js';

/** Asks a person at a terminal. Piped input is refused: its grades would be stored as a person's. */
export class Prompter {
  readonly #terminal: Interface;
  readonly #lines: AsyncIterator<string>;

  constructor() {
    if (!process.stdin.isTTY) {
      throw new ToolreelError(
        'usage',
        'calibrate asks a person for grades, so it needs a terminal',
        'Run it in one, or pass --report to see the figures only.',
      );
    }
    this.#terminal = createInterface({ input: process.stdin, output: process.stdout, historySize: 0 });
    this.#lines = this.#terminal[Symbol.asyncIterator]();
  }

  show(lines: string[]): void {
    print(lines);
  }

  /** One of `options`, in any letter case; undefined after Ctrl-C or Ctrl-D. There is no default. */
  async pick(prompt: string, options: string[]): Promise<string | undefined> {
    for (;;) {
      this.#terminal.setPrompt(`${prompt} `);
      this.#terminal.prompt();
      const line = await this.#lines.next();
      if (line.done) return undefined;
      const typed = line.value.trim().toLowerCase();
      if (options.includes(typed)) return typed;
      this.show([`Type one of: ${options.join(', ')}`]);
    }
  }

  close(): void {
    this.#terminal.close();
  }
}
