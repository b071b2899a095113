import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, extname, join, parse, relative, resolve, sep } from 'node:path';
import { z } from 'zod';
import { explain, ToolreelError } from '../errors.js';
import { validate } from '../files/document.js';
import { displayPath } from '../files/text.js';
import { readYamlFile } from '../files/yaml.js';
import { caseFileSchema, caseShape } from './case.js';
import type { Project } from './project.js';
import { commandSchema, folderName } from './suite.js';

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
type CaseFile = z.infer<typeof caseFileSchema>;

const CASE_EXTENSIONS = ['.yaml', '.yml', '.json'];
const MAX_FAULTY_FILES_SHOWN = 10;

export function projectPath(root: string, file: string): string {
  return relative(root, file).replaceAll(sep, '/') || '.';
}

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

function scriptWords({ script }: CaseFile['expect']): string[] {
  if (typeof script !== 'string') return script ?? [];
  return [...script.matchAll(/"([^"]*)"|'([^']*)'|[^\s;&|<>()]+/g)].map(
    (word) => word[1] ?? word[2] ?? word[0],
  );
}

/** A path in a case file starts at the file's own folder or, when nothing is there, at the project's. */
function readCase(root: string, file: string): Case {
  const folders = [dirname(file), root];
  const locate = (path: string): string | undefined =>
    folders.map((folder) => resolve(folder, path)).find(existsSync);
  const located = (path: string): string => projectPath(root, locate(path) ?? path);

  const content = readYamlFile(
    file,
    caseFileSchema.superRefine(({ workspace, rubric, expect, retired }, context) => {
      const require = (name: string | undefined, ...path: (string | number)[]): void => {
        if (name === undefined || retired || locate(name)) return;
        const message = `"${name}" is neither beside the case file nor in the project's folder`;
        context.addIssue({ code: 'custom', path, message });
      };
      require(workspace, 'workspace');
      require(rubric, 'rubric');
      for (const name of expect.scriptFiles) require(name, 'expect', 'scriptFiles');
      for (const word of scriptWords(expect).slice(0, 2)) {
        if (/^\.\.?\/[^*?$]+$|^\w[\w/.-]*\.(py|[cm]?[jt]s|sh|rb)$/.test(word))
          require(word, 'expect', 'script');
      }
    }),
  );

  const id = validate(file, parse(file).name, folderName);
  const words = scriptWords(content.expect);
  const cwd =
    folders.find((folder) => words.some((word) => isFile(resolve(folder, word)) && !word.startsWith('/'))) ??
    root;
  const named = words
    .filter((word) => !word.startsWith('/'))
    .map((word) => resolve(cwd, word))
    .filter(isFile);
  return {
    ...content,
    id,
    file: projectPath(root, file),
    recordings: content.recordings ?? [id],
    workspace: content.workspace && located(content.workspace),
    rubric: content.rubric && located(content.rubric),
    script:
      content.expect.script === undefined
        ? undefined
        : {
            command: content.expect.script,
            cwd: projectPath(root, cwd),
            files: [
              ...named.map((path) => projectPath(root, path)),
              ...content.expect.scriptFiles.map(located),
            ],
          },
  };
}

/** Folder by folder from the top, so that a workspace or rubric kept among the cases is not taken for one. */
function readFolders(root: string, top: string): Case[] {
  const cases = new Map<string, Case>();
  const faults = new Map<string, string>();
  const claimed = new Set<string>();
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
          if (twin) throw new ToolreelError(`${displayPath(path)}: has the same id as ${twin.file}`);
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
      `${displayPath(folder)}: no such folder of cases`,
      'Write a case file there, or name the folder with "cases:" in toolreel.yaml.',
    );
  }
  return readFolders(project.root, folder);
}
