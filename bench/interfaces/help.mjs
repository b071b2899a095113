import { command, project } from './measure.mjs';

export const measure = async () => ({ '`--help`': await command(project(), ['--help'], /^Usage: toolreel/) });
