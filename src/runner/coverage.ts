import { rmSync } from 'node:fs';
import type { Project } from '../config/project.js';
import { recordingDir, takePath } from '../recordings/read.js';
import { plural } from '../report/terminal-text.js';
import type { Attempt } from './attempt.js';

const DEFAULT_TAKES_FACTOR = 5;
const MAX_ERRORS_IN_A_ROW = 3;

/** Counts one case's takes under `--until-covered`. */
export class Coverage {
  private takes = 0;
  private quietInARow = 0;
  private errorsInARow = 0;

  constructor(
    private readonly wanted: number,
    private readonly maxTakes: number = wanted * DEFAULT_TAKES_FACTOR,
  ) {}

  add({ closed, record }: Attempt): void {
    const hasFailed = record.error !== null || closed.tally.outcomes.failed > 0;
    this.takes++;
    this.errorsInARow = hasFailed ? this.errorsInARow + 1 : 0;
    this.quietInARow = hasFailed || closed.saved?.review.added ? 0 : this.quietInARow + 1;
  }

  get isCovered(): boolean {
    return this.quietInARow >= this.wanted;
  }

  get isOver(): boolean {
    return this.isCovered || this.takes >= this.maxTakes || this.errorsInARow >= MAX_ERRORS_IN_A_ROW;
  }

  describe(): string {
    const takes = plural(this.takes, 'take');
    if (this.isCovered) return `covered after ${takes}: the last ${this.wanted} needed nothing new`;
    if (this.errorsInARow > 0) return `not covered: the last ${this.errorsInARow} of ${takes} failed`;
    return (
      `not covered after ${takes}: only the last ${this.quietInARow} needed nothing new.\n` +
      'Raise --max-takes, or name under "ignore" a value that changes on every run.'
    );
  }
}

/** Removes a take that brought neither a new call nor a new answer, and says whether it did. */
export function dropIfIdle(project: Project, { closed: { saved } }: Attempt): boolean {
  if (!saved || saved.review.added > 0 || saved.review.disagreements.length > 0) return false;
  rmSync(takePath(recordingDir(project, saved.take.recording), saved.take.id));
  return true;
}
