import { runProgram } from './program.js';
import { recordCommand } from './record.js';
import { replayCommand } from './replay.js';

runProgram([recordCommand(), replayCommand()]);
