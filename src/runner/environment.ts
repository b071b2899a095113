import { type JudgeFlags, judgeCredentialVariables } from '../config/judge-settings.js';
import type { Project } from '../config/project.js';
import type { Subject } from '../config/suite.js';
import type { Slot } from '../runs/trial.js';
import { MIN_COPY_LENGTH } from '../secrets/copies.js';
import { Redactor } from '../secrets/redactor.js';
import { secretRules } from '../secrets/rules.js';

const CREDENTIAL_NAME = /(^|_)(API_?KEY|(ACCESS|SECRET|PRIVATE)_KEY|TOKEN|SECRET|PASSWORD|PASSWD)$/i;
/** Left over from a surrounding session, they would lead past this trial's own. */
const SESSION_VARIABLE = /^TOOLREEL_(URL(_\w+)?|MODEL)$/;

/** What all trials of a subject start from. */
export interface SubjectEnvironment {
  variables: NodeJS.ProcessEnv;
  /** Replaces the credentials among those variables, which the proxy may never have seen. */
  scrub(text: string): string;
}

function scrubberFor({ config }: Project, env: NodeJS.ProcessEnv): SubjectEnvironment['scrub'] {
  const { redact } = config;
  const credentials = Object.entries(env)
    .filter(([name, value = '']) => CREDENTIAL_NAME.test(name) && value.length >= MIN_COPY_LENGTH)
    .filter((entry) => !redact.except.some((exception) => entry.includes(exception)))
    .map(([name]) => name);
  const redactor = new Redactor(secretRules({ ...redact, env: [...redact.env, ...credentials] }, env));
  return (text) => redactor.scrub(text);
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
    scrub: scrubberFor(project, { ...process.env, ...subject.env }),
  };
}

export function slotVariables({ root }: Project, slot: Slot): Record<string, string> {
  return {
    TOOLREEL_PROJECT: root,
    TOOLREEL_SUBJECT: slot.subject,
    TOOLREEL_CASE: slot.case,
    TOOLREEL_TRIAL: String(slot.trial),
  };
}
