import { commands } from './commands.js';
import { runCommandLineProgram } from './program.js';

runCommandLineProgram(commands());
