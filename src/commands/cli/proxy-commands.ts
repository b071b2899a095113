import { runCommandLineProgram } from './program.js';
import { recordCommand } from './record.js';
import { replayCommand } from './replay.js';

runCommandLineProgram([recordCommand(), replayCommand()]);
