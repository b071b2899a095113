import type { Slot } from '../evaluation/runs/trial.js';
import { JUDGE_APIS, JUDGE_KEY_VARIABLE } from '../project/config/judge.js';
import { type JudgeFlags, judgeCredentialVariables } from '../project/config/judge-settings.js';
import type { Project } from '../project/config/project.js';
import type { Subject } from '../project/config/suite.js';
import { variableScrubber } from '../traffic/secrets/variables.js';

/** Left over from a surrounding session, they would lead past this trial's own. */
const SESSION_VARIABLE = /^TOOLREEL_(URL(_\w+)?|MODEL|INSIDE|WORKSPACE)$/;

/** What all trials of a subject start from. */
export interface SubjectEnvironment {
  variables: NodeJS.ProcessEnv;
  /** Replaces the credentials among those variables, which the proxy may never have seen. */
  scrub(text: string): string;
}

export function subjectEnvironment(
  project: Project,
  subject: Subject,
  flags: JudgeFlags,
): SubjectEnvironment {
  const withheld = [
    'TOOLREEL_CONTROL_TOKEN',
    ...judgeCredentialVariables(project.config, process.env, flags),
  ];
  const inherited = Object.entries(process.env).filter(
    ([name]) => !withheld.includes(name) && !SESSION_VARIABLE.test(name),
  );
  return {
    variables: {
      ...Object.fromEntries(inherited),
      ...subject.env,
      ...(subject.model !== undefined && { TOOLREEL_MODEL: subject.model }),
    },
    scrub: variableScrubber(project.config.redact, { ...process.env, ...subject.env }),
  };
}

/** For an agent that failed: it may have counted on a vendor's key that it shares with the judge. */
export function describeWithheld({ config }: Project, flags: JudgeFlags): string[] {
  const vendors: string[] = [JUDGE_APIS.openai.keyEnv, JUDGE_APIS.anthropic.keyEnv];
  return judgeCredentialVariables(config, process.env, flags)
    .filter((name) => vendors.includes(name) && process.env[name])
    .map(
      (name) =>
        `the agent was not given ${name}, as the judge uses it. Give the judge its own in ${JUDGE_KEY_VARIABLE}.`,
    );
}

export function slotVariables({ root }: Project, slot: Slot): Record<string, string> {
  return {
    TOOLREEL_PROJECT: root,
    TOOLREEL_SUBJECT: slot.subject,
    TOOLREEL_CASE: slot.case,
    TOOLREEL_TRIAL: String(slot.trial),
  };
}
