import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, extname, join, parse, relative, resolve, sep } from 'node:path';
import * as z from 'zod';
import { explain, ToolreelError } from '../../base/errors.js';
import { displayPath } from '../../base/files/display-path.js';
import { validate } from '../../base/files/document.js';
import { readYamlFile } from '../../base/files/yaml.js';
import { caseFileSchema, caseShape } from './case.js';
import { locate, pathFaults, scriptPlace } from './case-paths.js';
import type { Project } from './project.js';
import { commandSchema, DEFAULT_BASELINE, folderName } from './suite.js';

/** A case as loaded: every path in it starts at the project's folder and uses `/`. */
export const caseSchema = z.object({
  ...caseShape,
  id: folderName,
  file: z.string(),
  recordings: z.array(z.string()),
  /** `expect.script`, with the folder it runs in and the files it is made of. */
  script: z.object({ command: commandSchema, cwd: z.string(), files: z.array(z.string()) }).optional(),
});
export type Case = z.infer<typeof caseSchema>;

const CASE_EXTENSIONS = ['.yaml', '.yml', '.json'];
const MAX_FAULTY_FILES_SHOWN = 10;

export function projectPath(root: string, file: string): string {
  return relative(root, file).replaceAll(sep, '/') || '.';
}

function readCase(root: string, file: string): Case {
  const folders = [dirname(file), root];
  const content = readYamlFile(
    file,
    caseFileSchema.superRefine((read, context) => {
      for (const fault of pathFaults(read, folders)) context.addIssue({ code: 'custom', ...fault });
    }),
  );
  const id = validate(file, parse(file).name, folderName);
  const fromRoot = (path: string): string => projectPath(root, path);
  const located = (name: string): string => fromRoot(locate(name, folders) ?? resolve(root, name));
  const { script: command, scriptFiles } = content.expect;
  const script = command && scriptPlace(command, folders);
  return {
    ...content,
    id,
    file: fromRoot(file),
    recordings: content.recordings ?? [id],
    workspace: content.workspace && located(content.workspace),
    rubric: content.rubric && located(content.rubric),
    script: script
      ? {
          command,
          cwd: fromRoot(script.cwd ?? root),
          files: [...script.files.map(fromRoot), ...scriptFiles.map(located)],
        }
      : undefined,
  };
}

/** Folder by folder from the top, so that a workspace or rubric kept among the cases is not taken for one. */
function readFolders({ root, config }: Project, top: string): Case[] {
  const cases = new Map<string, Case>();
  const faults = new Map<string, string>();
  const claimed = new Set([resolve(root, config.baseline ?? DEFAULT_BASELINE)]);
  const folders = [top];
  for (const folder of folders) {
    if (claimed.has(folder)) continue;
    for (const name of readdirSync(folder).sort()) {
      const path = join(folder, name);
      if (name.startsWith('.') || name === 'node_modules') continue;
      if (statSync(path).isDirectory()) folders.push(path);
      else if (CASE_EXTENSIONS.includes(extname(name).toLowerCase())) {
        try {
          const found = readCase(root, path);
          const twin = cases.get(found.id.toLowerCase());
          if (twin)
            throw new ToolreelError('invalid_file', `${displayPath(path)}: has the same id as ${twin.file}`);
          cases.set(found.id.toLowerCase(), found);
          for (const own of [found.workspace, found.rubric, ...(found.script?.files ?? [])]) {
            if (own) claimed.add(resolve(root, own));
          }
        } catch (error) {
          faults.set(path, error instanceof ToolreelError ? error.message : explain(error));
        }
      }
    }
  }
  const messages = [...faults].filter(([path]) => !claimed.has(path)).map(([, message]) => message);
  if (messages.length > 0) {
    throw new ToolreelError(
      'invalid_file',
      messages.slice(0, MAX_FAULTY_FILES_SHOWN).join('\n'),
      'Correct the case and run again.',
    );
  }
  return [...cases.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
}

export function hasCases({ root, config }: Project): boolean {
  return existsSync(resolve(root, config.cases));
}

/** Every case of the project, drafts and retired ones too, sorted by id. */
export function loadCases(project: Project): Case[] {
  const folder = resolve(project.root, project.config.cases);
  if (!hasCases(project) || !statSync(folder).isDirectory()) {
    throw new ToolreelError(
      'invalid_file',
      `${displayPath(folder)}: no such folder of cases`,
      'Write a case file there, or name the folder with "cases:" in toolreel.yaml.',
    );
  }
  return readFolders(project, folder);
}
