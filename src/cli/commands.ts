import type { Command } from 'commander';
import { gateCommand } from './gate.js';
import { gradeCommand } from './grade.js';
import { mergeCommand } from './merge.js';
import { reportCommand } from './report.js';

/** Every command, in the order that help lists them. Each loads its work only when it runs. */
export function commands(): Command[] {
  return [gradeCommand(), reportCommand(), gateCommand(), mergeCommand()];
}
