export const EXIT_FINDING = 1;
export const EXIT_COULD_NOT_RUN = 2;

/** What went wrong, for a program to act on. A code keeps its meaning from release to release; a message may not. */
export type ErrorCode =
  | 'usage'
  | 'not_found'
  | 'unreadable_file'
  | 'unwritable_file'
  | 'invalid_file'
  | 'invalid_manifest'
  | 'newer_format'
  | 'pin_changed'
  | 'cannot_listen'
  | 'journal_unusable'
  | 'upstream_failed'
  | 'missing_credential'
  | 'command_failed'
  | 'session_failed'
  | 'trial_unprepared'
  | 'sandbox_differs'
  | 'run_unusable'
  | 'run_outdated'
  | 'baseline_refused'
  | 'judge_unusable';

/** A failure that the user can act on. It is printed without a stack trace, in one place. */
export class ToolreelError extends Error {
  readonly code: ErrorCode;
  /** What to do about it, as a sentence. */
  readonly next: string | undefined;
  readonly exitCode: number;

  constructor(
    code: ErrorCode,
    message: string,
    next?: string,
    { exitCode = EXIT_COULD_NOT_RUN, ...options }: { exitCode?: number; cause?: unknown } = {},
  ) {
    super(message, options);
    this.code = code;
    this.next = next;
    this.exitCode = exitCode;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The system or library code of an error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}

/** The message, followed by the next step when there is one. */
export function explain(error: unknown): string {
  return error instanceof ToolreelError && error.next ? `${error.message}\n${error.next}` : messageOf(error);
}
