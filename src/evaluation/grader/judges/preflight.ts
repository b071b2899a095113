import { say } from '../../../base/text/terminal.js';
import type { Case } from '../../../project/config/cases.js';
import type { JudgeConfig } from '../../../project/config/judge.js';
import { type JudgeFlags, namesJudge } from '../../../project/config/judge-settings.js';
import type { Project } from '../../../project/config/project.js';

function hasRubric(judge: JudgeConfig | undefined, cases: readonly Case[]): boolean {
  return judge?.rubric !== undefined || cases.some(({ rubric }) => rubric);
}

export function usesJudge(
  judge: JudgeConfig | undefined,
  cases: readonly Case[],
  flags: JudgeFlags,
): boolean {
  if (flags.judge === false) return false;
  if (hasRubric(judge, cases)) return true;
  if (judge || namesJudge(flags)) say('nothing is judged: no rubric is named (judge.rubric)');
  return false;
}

/** Before any trial runs: a faulty rubric or a missing credential is better known now than after them. */
export async function requireJudgeReady(project: Project, cases: Case[], flags: JudgeFlags): Promise<void> {
  const { judge } = project.config;
  if (flags.judge === false || !hasRubric(judge, cases)) return;
  const { JudgeBrief } = await import('./brief.js');
  const { credentialOf } = await import('./service.js');
  const { settings } = new JudgeBrief(project, { cases, judge }, project.root).openJudge('', flags);
  credentialOf(settings, process.env);
}
