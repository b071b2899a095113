import { constants, copyFileSync, cpSync, existsSync, lstatSync, realpathSync, statSync } from 'node:fs';
import { devNull } from 'node:os';
import { basename, join } from 'node:path';
import { ToolreelError } from '../base/errors.js';
import { writeAtomically } from '../base/files/atomic.js';
import { displayPath } from '../base/files/display-path.js';
import { runProgram } from '../base/processes/program.js';

const GIT_SECONDS = 300;
const NEVER_IN_DIFF = '__pycache__/\n.pytest_cache/\n.DS_Store\n';

/** A `.git` file points at a repository elsewhere, which the agent's commits would reach. */
function isOwn(path: string): boolean {
  return basename(path) !== '.git' || lstatSync(path).isDirectory();
}

function copyFolder(from: string, to: string): void {
  const mode = constants.COPYFILE_FICLONE;
  cpSync(from, to, {
    recursive: true,
    verbatimSymlinks: true,
    preserveTimestamps: true,
    filter: isOwn,
    mode,
  });
}

/**
 * A case's folder as it was when the run began. Its history lies in a repository of its own, outside every copy,
 * so the diff is the same whatever the agent commits.
 */
export class Workspace {
  private tree = '';

  private constructor(
    private readonly source: string,
    private readonly store: string,
  ) {}

  static async freeze(source: string, store: string): Promise<Workspace> {
    if (!statSync(source).isDirectory()) {
      throw new ToolreelError(
        'trial_unprepared',
        `${displayPath(source)}: a workspace must be a folder`,
        'Correct the case.',
      );
    }
    const workspace = new Workspace(source, store);
    copyFolder(realpathSync(source), join(store, 'workspace'));
    await workspace.git(store, 'init', '--quiet');
    writeAtomically(join(store, 'git/info/exclude'), NEVER_IN_DIFF);
    await workspace.git(store, 'add', '--all');
    workspace.tree = (await workspace.git(store, 'write-tree')).trim();
    return workspace;
  }

  private async git(holder: string, ...args: string[]): Promise<string> {
    const env = {
      PATH: process.env.PATH,
      GIT_DIR: join(this.store, 'git'),
      GIT_WORK_TREE: join(holder, 'workspace'),
      GIT_INDEX_FILE: join(holder, 'index'),
      GIT_CONFIG_GLOBAL: devNull,
      GIT_CONFIG_NOSYSTEM: '1',
    };
    const command = ['git', '-c', 'core.quotePath=false', ...args];
    const { fault, stdout, stderr, isCut } = await runProgram(command, {
      cwd: holder,
      env,
      seconds: GIT_SECONDS,
    });
    if (!fault && !isCut) return stdout;
    throw new ToolreelError(
      'trial_unprepared',
      `the workspace ${displayPath(this.source)} cannot be compared: git ${fault ?? 'printed too long a diff'} ${stderr}`.trim(),
      'A case with a workspace needs git on the PATH. List what should not be compared in its .gitignore.',
    );
  }

  /** Makes a fresh copy inside `holder`, and gives its path. */
  copyInto(holder: string): string {
    copyFolder(join(this.store, 'workspace'), join(holder, 'workspace'));
    return join(holder, 'workspace');
  }

  /** What changed in the copy inside `holder`. */
  async diff(holder: string): Promise<string> {
    if (existsSync(join(this.store, 'index'))) copyFileSync(join(this.store, 'index'), join(holder, 'index'));
    await this.git(holder, 'add', '--all');
    return this.git(holder, 'diff', '--cached', this.tree);
  }
}
