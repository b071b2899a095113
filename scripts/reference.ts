// Writes docs/reference.md from the commands and the config's schema. With --check it only says whether that is current.
import { readFileSync, writeFileSync } from 'node:fs';
import type { Command } from 'commander';
import { markdownTable } from 'markdown-table';
import { commands } from '../src/commands/cli/commands.js';

interface Schema {
  description?: string;
  default?: unknown;
  anyOf?: Schema[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
}

const FILE = 'docs/reference.md';
const SHARED_FLAGS = ['--config', '--data-dir'];

const code = (text: string): string => `\`${text}\``;
const table = (rows: string[][]): string =>
  markdownTable(
    rows.map((row) => row.map((cell) => cell.replaceAll('|', '\\|'))),
    { alignDelimiters: false },
  );

function keyRows(schema: Schema, prefix: string): string[][] {
  const { properties, additionalProperties } =
    schema.anyOf?.find((form) => form.properties ?? form.additionalProperties) ?? schema;
  if (!properties)
    return typeof additionalProperties === 'object' ? keyRows(additionalProperties, `${prefix}<name>.`) : [];
  return Object.entries(properties).flatMap(([key, field]) => {
    const usual =
      field.default === undefined || typeof field.default === 'object' ? '' : code(String(field.default));
    return [[code(prefix + key), usual, field.description ?? ''], ...keyRows(field, `${prefix}${key}.`)];
  });
}

/** A flag that several commands share is listed once. */
function flagRows(all: Command[]): string[][] {
  const users = new Map<string, { row: string[]; names: string[] }>();
  for (const command of all) {
    for (const { flags, long = '', description, envVar, argChoices } of command.options) {
      const meaning =
        description.replaceAll('<', '\\<') + (argChoices ? `: ${argChoices.map(code).join(', ')}` : '');
      const known = users.get(flags + meaning) ?? {
        row: [code(flags), meaning, envVar ? code(envVar) : ''],
        names: [],
      };
      users.set(flags + meaning, known);
      known.names = SHARED_FLAGS.includes(long) ? ['all but init'] : [...known.names, command.name()];
    }
  }
  const rows = [...users.values()].map(({ row: [flag = '', ...rest], names }) => [
    flag,
    names.join(', '),
    ...rest,
  ]);
  return rows.sort(([a = ''], [b = '']) => (a.slice(a.indexOf('--')) < b.slice(b.indexOf('--')) ? -1 : 1));
}

const all = commands();
const usage = (command: Command): string =>
  `${command.name()} ${command
    .usage()
    .split('\n')[0]
    ?.replace(/ ?\[options\]/, '')
    .trim()}`.trim();
const text = `# Command and configuration reference

This page is written by \`npm run reference\`. \`toolreel <command> --help\` shows one command's flags.

## Commands

${table([['Command', 'What it does'], ...all.map((command) => [code(usage(command)), command.description()])])}

| Exit code | Meaning |
| - | - |
| 0 | Fine |
| 1 | A finding: an unrecorded call, a changed manifest, a failed gate, drift |
| 2 | Toolreel could not run: bad input, a port in use, a full disk |
| Other | A wrapped command's own non-zero code passes through |

Toolreel's own messages go to stderr.

## toolreel.yaml

The file is optional, and is looked for in the working folder. Paths in it start at its folder. An unknown key is an
error. A list of one item needs no brackets. [Cases](grading.md#case-files) and [rubrics](judges.md#the-rubric) have
their own pages, and [editors can complete all three](library.md#completion-in-editors).

${table([['Key', 'Default', 'Meaning'], ...keyRows(JSON.parse(readFileSync('schemas/config.json', 'utf8')), '')])}

## Flags

A flag beats its variable, which beats the config, which beats the recording.

${table([['Flag', 'Commands', 'Meaning', 'Variable'], ...flagRows(all)])}
`;

if (!process.argv.includes('--check')) writeFileSync(FILE, text);
else if (readFileSync(FILE, 'utf8').replaceAll('\r\n', '\n') !== text) {
  console.error(`${FILE} is out of date. Run: npm run reference`);
  process.exitCode = 1;
}
