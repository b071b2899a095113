import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { ToolreelError } from '../../base/errors.js';
import { plural } from '../../base/text/figures.js';
import { say } from '../../base/text/terminal.js';
import { judgeRedactor } from '../../evaluation/grader/judges/brief.js';
import { projectPath } from '../../project/config/cases.js';
import {
  type JudgeFlags,
  type JudgeSettings,
  judgeSettings,
  namesJudge,
} from '../../project/config/judge-settings.js';
import { loadProject, type Project, type ProjectOptions } from '../../project/config/project.js';
import { likelyBindings } from './bindings.js';
import type { StarterCaseFile } from './case-files.js';
import { configText } from './config-text.js';
import { makeDrafts } from './drafts.js';
import { ignoreRuns } from './ignore-runs.js';
import { writeNew } from './new-files.js';
import { schemaLine } from './schema-line.js';
import { readSources, type Source } from './sources.js';
import { givenUpstream, readTools, type ToolFlags, type ToolSource } from './tool-source.js';
import { yamlText } from './yaml-text.js';

const CONTEXT_FORMAT = 1;

export interface InitOptions extends ToolFlags, JudgeFlags, ProjectOptions {
  instructions?: string;
  docs?: string[];
  agent?: string;
  mcp?: string;
  header?: string[];
}

async function findTools(project: Project, options: InitOptions): Promise<ToolSource | undefined> {
  if (!options.mcp) return readTools(project, options);
  if (options.manifest) throw new ToolreelError('usage', 'give a manifest or --mcp, not both');
  const { askMcpServer } = await import('./mcp-source.js');
  return askMcpServer(project, options.mcp, options.header ?? []);
}

/** These go into the config, which is committed. */
function refuseCredentials({ config }: Project, options: InitOptions): void {
  const redact = judgeRedactor(config.redact, config.judge);
  for (const flag of ['agent', 'mcp', 'upstream'] as const) {
    const text = options[flag] ?? '';
    if (redact(text) === text) continue;
    throw new ToolreelError(
      'usage',
      `--${flag} seems to hold a credential, which would be written to toolreel.yaml`,
      'Pass it in an environment variable instead.',
    );
  }
}

/** A chat model drafts when there is one, and something to draft from. */
function draftingModel(
  { config }: Project,
  options: InitOptions,
  sources: Source[],
): JudgeSettings | undefined {
  const settings =
    namesJudge(options) || options.docs ? judgeSettings(config.judge, options, process.env) : undefined;
  if (settings?.backend === 'llm' && sources.length > 0) return settings;
  if (options.docs)
    say('only a chat model can draft from --docs (--judge-backend llm --judge-model ID); using templates');
  return undefined;
}

/** Later drafts get a record of their own, as the first is never overwritten. */
function contextPath(root: string): string {
  let path = 'evals/context.yaml';
  for (let number = 2; existsSync(resolve(root, path)); number++) path = `evals/context-${number}.yaml`;
  return path;
}

function contextText(tools: ToolSource | undefined, sources: Source[], cases: StarterCaseFile[]): string {
  return yamlText(['What each starter case was drafted from.'], {
    format: CONTEXT_FORMAT,
    sources: [
      ...(tools ? [{ path: tools.path, kind: 'manifest', sha256: tools.manifest.hash }] : []),
      ...sources.map(({ path, kind, sha256 }) => ({ path, kind, sha256 })),
    ],
    cases: Object.fromEntries(cases.map(({ id, context }) => [id, context])),
  });
}

function nextSteps({ config, configFile }: Project, options: InitOptions): string[] {
  const hasAgent = configFile ? config.agent || Object.keys(config.subjects).length > 0 : options.agent;
  const steps = [
    ...(hasAgent ? [] : ['Name your agent\'s command under "agent:" in toolreel.yaml.']),
    `Check a case in ${config.cases}, and remove its "draft: true" to accept it. Drafts alone do not pass the gate.`,
    options.mcp
      ? 'Run "toolreel run --record" once, as the agent needs the server\'s own answers, then "toolreel eval".'
      : 'Run "toolreel eval". For real answers from the tools, run "toolreel run --record" first.',
  ];
  return ['', 'Next:', ...steps.map((step, at) => `  ${at + 1}. ${step}`)];
}

/** Everything is drafted before anything is written. Returns the lines to print. */
export async function init(options: InitOptions): Promise<string[]> {
  const project = await loadProject(options);
  const { root, config, configFile } = project;
  refuseCredentials(project, options);
  const sources = readSources(root, options.instructions, options.docs ?? []);
  const tools = await findTools(project, options);
  const starter = {
    manifest: tools?.path,
    upstream: givenUpstream(options) ?? tools?.upstream,
    bindings: likelyBindings(options.mcp ? [] : (tools?.manifest.tools ?? [])),
    agent: options.agent,
    instructions: sources.find(({ kind }) => kind === 'instructions')?.path,
    rubric: config.judge?.rubric ?? 'evals/rubric.yaml',
    prompt: config.judge?.prompt ?? 'evals/judge-prompt.md',
  };
  const { cases, rubric, prompt } = await makeDrafts(project, {
    tools,
    only: options.tool,
    sources,
    model: draftingModel(project, options, sources),
    needsRubric: [starter.rubric, starter.prompt].some((path) => !existsSync(resolve(root, path))),
  });

  const configPath = configFile ? projectPath(root, configFile) : 'toolreel.yaml';
  const files = new Map([
    [configPath, schemaLine(root, configPath, 'config') + configText(starter, options)],
  ]);
  if (tools?.text) files.set(tools.path, tools.text);
  files.set(starter.rubric, schemaLine(root, starter.rubric, 'rubric') + rubric).set(starter.prompt, prompt);
  if (cases.length > 0) files.set(contextPath(root), contextText(tools, sources, cases));
  const lines = [...files].map(([path, text]) => `${writeNew(root, path, text) ? 'wrote' : 'kept '} ${path}`);
  const written = cases.filter(({ id, text }) => {
    const path = `${config.cases}/${id}.yaml`;
    return writeNew(root, path, schemaLine(root, path, 'case') + text);
  });
  if (ignoreRuns(project)) lines.push(`added ${config.runs} to .gitignore`);
  lines.push(`wrote ${plural(written.length, 'draft case')} in ${config.cases}`);
  return [...lines, ...nextSteps(project, options)];
}
