export { type ErrorCode, ToolreelError } from '../../base/errors.js';
export type { Miss, Outcome, TrajectoryEntry } from '../../project/trajectory/entry.js';
export { startSession } from './start.js';
export type { CallPattern, Override, Session, SessionOptions } from './types.js';
