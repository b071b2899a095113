export const EXIT_FINDING = 1;
export const EXIT_COULD_NOT_RUN = 2;

/** A failure that the user can act on. It is printed without a stack trace, in one place. */
export class ToolreelError extends Error {
  /** What to do about it, as a sentence. */
  readonly next: string | undefined;
  readonly exitCode: number;

  constructor(message: string, next?: string, exitCode: number = EXIT_COULD_NOT_RUN) {
    super(message);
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
