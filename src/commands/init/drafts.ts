import { existsSync, readdirSync } from 'node:fs';
import { parse, resolve } from 'node:path';
import { judgeRedactor } from '../../evaluation/grader/judges/brief.js';
import { DEFAULT_JUDGE_PROMPT } from '../../evaluation/grader/judges/chat-prompt.js';
import type { JudgeSettings } from '../../project/config/judge-settings.js';
import type { Project } from '../../project/config/project.js';
import { caseFiles, FIRST_CASE, planCases, type StarterCaseFile } from './case-files.js';
import { Drafter, type RubricDraft } from './drafter.js';
import type { Source } from './sources.js';
import { STARTER_RUBRIC } from './starter-rubric.js';
import { chosenTools, type ToolSource } from './tool-source.js';
import { yamlText } from './yaml-text.js';

const ABOUT_RUBRIC =
  'The score is the sum of weight x level / scale. Check the judge with "toolreel calibrate".';

export interface DraftRequest {
  tools: ToolSource | undefined;
  /** Only these tools. */
  only: string[] | undefined;
  sources: Source[];
  /** The chat model that drafts; templates do without one. */
  model: JudgeSettings | undefined;
  needsRubric: boolean;
}

export interface Drafts {
  cases: StarterCaseFile[];
  rubric: string;
  prompt: string;
}

/** A case may have moved to a subfolder since it was drafted. */
function existingIds({ root, config }: Project): Set<string> {
  const folder = resolve(root, config.cases);
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  return new Set(names.map((name) => parse(name).name.toLowerCase()));
}

async function draftCases(
  project: Project,
  { tools, only }: DraftRequest,
  drafter?: Drafter,
): Promise<StarterCaseFile[]> {
  const existing = existingIds(project);
  if (!tools) return existing.size === 0 ? [FIRST_CASE] : [];
  const chosen = chosenTools(tools.manifest, only);
  // Planned over all tools, so that a case's id does not depend on the choice.
  const plans = planCases(tools.manifest.tools, (id) => existing.has(id));
  const files = plans
    .filter(({ tool }) => chosen.includes(tool))
    .map((plan) => caseFiles(plan, tools, drafter));
  return (await Promise.all(files)).flat();
}

function rubricFiles(draft: RubricDraft | undefined, model: string | undefined): Omit<Drafts, 'cases'> {
  if (!draft) return { rubric: yamlText([ABOUT_RUBRIC], STARTER_RUBRIC), prompt: DEFAULT_JUDGE_PROMPT };
  const label = `Model-drafted by ${model}`;
  return {
    rubric: yamlText([`${label}. Review it before you rely on it.`, ABOUT_RUBRIC], draft.rubric),
    prompt: `${DEFAULT_JUDGE_PROMPT}\n# Domain guidance (${label})\n\n${draft.guidance}\n`,
  };
}

export async function makeDrafts(project: Project, request: DraftRequest): Promise<Drafts> {
  const { model, tools, only } = request;
  const redact = judgeRedactor(project.config.redact, project.config.judge);
  const drafter = model && new Drafter(model, request.sources, redact);
  try {
    const cases = await draftCases(project, request, drafter);
    const listed = tools?.manifest.tools.filter(({ name }) => !only || only.includes(name)) ?? [];
    const rubric = request.needsRubric ? await drafter?.rubric(listed) : undefined;
    return { cases, ...rubricFiles(rubric, model?.model) };
  } finally {
    await drafter?.close();
  }
}
