import type { JsonObject } from '../../base/json/value.js';
import type { Manifest, ToolDefinition } from '../../project/manifest/manifest.js';
import type { Drafter } from './drafter.js';
import { CASE_KINDS, type CaseKind, starterChecksOf, templateWordings } from './starter-case.js';
import { yamlText } from './yaml-text.js';

const MAX_ID_CHARS = 80;
const HOW_TO_ACCEPT =
  'Its pass rate counts for nothing until a person has checked it and removed the line "draft: true".';

export interface StarterCaseFile {
  id: string;
  text: string;
  /** Its entry in the context record. */
  context: JsonObject;
}

export interface CasePlan {
  tool: ToolDefinition;
  /** The cases that the project does not have yet. */
  missing: { kind: CaseKind; id: string }[];
}

/** Ids that are safe as file names, and distinct where letter case is not told apart. */
export function planCases(tools: ToolDefinition[], exists: (id: string) => boolean): CasePlan[] {
  const taken = new Set<string>();
  return tools.map((tool) => {
    const words = tool.name.toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? ['tool'];
    const stem = words.join('-').slice(0, MAX_ID_CHARS);
    let name = stem;
    for (let twin = 2; taken.has(name); twin++) name = `${stem}-${twin}`;
    taken.add(name);
    const cases = CASE_KINDS.map((kind) => ({ kind, id: `${name}-${kind}` }));
    return { tool, missing: cases.filter(({ id }) => !exists(id)) };
  });
}

export async function caseFiles(
  { tool, missing }: CasePlan,
  { manifest, path }: { manifest: Manifest; path: string },
  drafter: Drafter | undefined,
): Promise<StarterCaseFile[]> {
  if (missing.length === 0) return [];
  const templates = templateWordings(tool, manifest);
  const drafts = await drafter?.cases(tool);
  const model = drafts && drafter?.settings.model;
  const origin: JsonObject = model ? { drafted_by: 'model', model } : { drafted_by: 'template' };
  return missing.map(({ kind, id }) => {
    const { input, expected_output, result } = drafts?.[kind] ?? templates[kind];
    const comment = [model ? `Model-drafted by ${model}.` : 'Drafted from a template.', HOW_TO_ACCEPT];
    if (kind === 'plain')
      comment.push("The tool's answer is made up. For the real one, remove the override and record.");
    const checks = starterChecksOf(kind, tool, manifest, result ?? templates[kind].result ?? null);
    const content = { draft: true, input, ...checks, expected_output, tags: [kind], metadata: origin };
    const sources = [{ path, tool: tool.name }, ...(drafts?.[kind].sources ?? [])];
    return { id, text: yamlText(comment, content), context: { kind, ...origin, sources } };
  });
}

/** For a project that has named no tools yet. */
export const FIRST_CASE: StarterCaseFile = {
  id: 'first',
  text: yamlText(['Write a real task here, and the calls that it needs.', HOW_TO_ACCEPT], {
    draft: true,
    input: 'What can you help me with?',
    allowNoCalls: true,
    expect: { otherCalls: 'reads' },
    expected_output: 'Says what the agent can do, and promises nothing more.',
    metadata: { drafted_by: 'template' },
  }),
  context: { kind: 'plain', drafted_by: 'template', sources: [] },
};
