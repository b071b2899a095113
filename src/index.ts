export { ToolreelError } from './errors.js';
export { startSession } from './library/start.js';
export type { CallPattern, Override, Session, SessionOptions } from './library/types.js';
export type { Miss, Outcome, TrajectoryEntry } from './trajectory/entry.js';
