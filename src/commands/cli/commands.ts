import type { Command } from 'commander';
import { baselineCommand } from './baseline.js';
import { calibrateCommand } from './calibrate.js';
import { caseCommand } from './case.js';
import { compareJudgesCommand } from './compare-judges.js';
import { driftCommand } from './drift.js';
import { evalCommand } from './eval.js';
import { exploreCommand } from './explore.js';
import { exportCommand } from './export.js';
import { gateCommand } from './gate.js';
import { gradeCommand } from './grade.js';
import { importCommand } from './import.js';
import { initCommand } from './init.js';
import { mcpCommand } from './mcp.js';
import { mergeCommand } from './merge.js';
import { observeCommand } from './observe.js';
import { pruneCommand } from './prune.js';
import { recordCommand } from './record.js';
import { repinCommand } from './repin.js';
import { replayCommand } from './replay.js';
import { reportCommand } from './report.js';
import { runCommand } from './run.js';
import { trajectoryCommand } from './trajectory.js';
import { tuneCommand } from './tune.js';
import { viewCommand } from './view.js';

/** Every command, in the order that help lists them. Each loads its work only when it runs. */
export function commands(): Command[] {
  return [
    recordCommand(),
    replayCommand(),
    observeCommand(),
    mcpCommand(),
    trajectoryCommand(),
    importCommand(),
    exportCommand(),
    initCommand(),
    evalCommand(),
    runCommand(),
    exploreCommand(),
    gradeCommand(),
    reportCommand(),
    viewCommand(),
    gateCommand(),
    baselineCommand(),
    mergeCommand(),
    tuneCommand(),
    driftCommand(),
    repinCommand(),
    pruneCommand(),
    caseCommand(),
    calibrateCommand(),
    compareJudgesCommand(),
  ];
}
