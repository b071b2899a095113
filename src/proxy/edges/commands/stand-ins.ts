import { accessSync, constants, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ToolreelError } from '../../../base/errors.js';
import { shellWords } from '../../../base/text/shell.js';

const PREFIX = 'toolreel-commands-';
const BASH_START = '.bash-start';

/** A folder with a script for each command, which takes the real program's place on the agent's PATH. */
export class CommandStandIns {
  readonly folder = mkdtempSync(join(tmpdir(), PREFIX));

  /** The scripts hold the session's URL themselves, as an agent may pass on nothing but its PATH. */
  constructor(names: readonly string[], toolsUrl: string, projectRoot: string) {
    const program = fileURLToPath(new URL('./command-stand-in.cjs', import.meta.url));
    for (const name of names) {
      const words = shellWords([process.execPath, program, toolsUrl, projectRoot, name]);
      // Node would load what NODE_OPTIONS names, and read the CA file, before every call.
      const script = `#!/bin/sh
TOOLREEL_KEPT_NODE_OPTIONS="$NODE_OPTIONS" TOOLREEL_KEPT_NODE_EXTRA_CA_CERTS="$NODE_EXTRA_CA_CERTS" \\
NODE_OPTIONS= NODE_EXTRA_CA_CERTS= exec ${words} "$@"\n`;
      writeFileSync(join(this.folder, name), script, { mode: 0o755 });
      this.checkRunnable(name);
    }
  }

  /** A shell passes over a script that it cannot run, and would find the real program. */
  private checkRunnable(name: string): void {
    try {
      if (process.platform === 'win32') throw new Error('it is a shell script');
      accessSync(join(this.folder, name), constants.X_OK);
    } catch (cause) {
      void this.close();
      const next = 'Set TMPDIR to a folder from which programs may run. On Windows, use WSL.';
      throw new ToolreelError('usage', `the stand-in for "${name}" cannot run from ${tmpdir()}`, next, {
        cause,
      });
    }
  }

  variables({ PATH = '', BASH_ENV }: NodeJS.ProcessEnv): Record<string, string> {
    // `bash -lc`, which coding agents use, sets PATH anew from the profile, and reads this file afterwards.
    const start = join(this.folder, BASH_START);
    const folder = shellWords([this.folder]);
    const earlier = BASH_ENV && BASH_ENV !== start ? `. ${shellWords([BASH_ENV])}\n` : '';
    writeFileSync(start, `${earlier}case "$PATH" in ${folder}:*) ;; *) PATH=${folder}:"$PATH" ;; esac\n`);
    return { PATH: [this.folder, PATH].filter(Boolean).join(delimiter), BASH_ENV: start };
  }

  async close(): Promise<void> {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
