import { command, project } from './measure.mjs';

const measure = async () => ({ '`--help`': await command(project(), ['--help'], /^Usage: toolreel/) });

export const benchmarks = { help: { measure } };
