import { commands } from './commands.js';
import { runProgram } from './program.js';

runProgram(commands());
