export { type ErrorCode, ToolreelError } from '../../base/errors.js';
export type {
  PublishedEntry as TrajectoryEntry,
  PublishedMiss as Miss,
  PublishedOutcome as Outcome,
} from './entry-type.js';
export { startSession } from './start.js';
export type { CallPattern, Override, Session, SessionOptions } from './types.js';
