import { Command, CommanderError } from 'commander';
import packageFile from '../../../package.json' with { type: 'json' };
import { codeOf, EXIT_COULD_NOT_RUN, explain, ToolreelError } from '../../base/errors.js';
import { say } from '../../base/text/terminal.js';

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_COULD_NOT_RUN;
  if (error instanceof ToolreelError) {
    say(explain(error));
    return error.exitCode;
  }
  // A system error (a full disk, a missing permission) says enough; anything else is a bug.
  const isBug = error instanceof Error && !/^(E[A-Z]+|SQLITE_\w+)$/.test(codeOf(error) ?? '');
  say(isBug ? `internal error: ${error.stack}` : explain(error));
  return EXIT_COULD_NOT_RUN;
}

/** Parses the command line and runs the command. Every error is printed here. */
export function runCommandLineProgram(commands: readonly Command[]): void {
  // A reader such as `head` may leave early.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error) => {
      if (codeOf(error) !== 'EPIPE') process.exitCode = EXIT_COULD_NOT_RUN;
    });
  }

  const program = new Command('toolreel')
    .description(packageFile.description)
    .version(packageFile.version)
    .enablePositionalOptions()
    .showHelpAfterError('Run with --help to see the commands and flags.')
    .exitOverride();
  for (const command of commands) program.addCommand(command.copyInheritedSettings(program));

  program.parseAsync().catch((error: unknown) => {
    process.exitCode = exitCodeFor(error);
  });
}
