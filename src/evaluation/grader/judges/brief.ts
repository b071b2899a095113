import { resolve } from 'node:path';
import { ToolreelError } from '../../../base/errors.js';
import { readText } from '../../../base/files/text.js';
import { readYamlFile } from '../../../base/files/yaml.js';
import { hashJson } from '../../../base/json/hash.js';
import type { Case } from '../../../project/config/cases.js';
import { type JudgeConfig, judgeSchema } from '../../../project/config/judge.js';
import {
  type JudgeFlags,
  judgeSecretVariables,
  judgeSettings,
} from '../../../project/config/judge-settings.js';
import type { Project } from '../../../project/config/project.js';
import type { RedactConfig } from '../../../project/config/proxy.js';
import { rubricSchema } from '../../../project/config/rubric.js';
import { textRedactor } from '../../../traffic/secrets/redact-text.js';
import type { Grading } from '../../runs/run.js';
import type { Allowance } from '../allowance.js';
import type { Trial } from '../check.js';
import { DEFAULT_JUDGE_PROMPT } from './chat-prompt.js';
import { type Evidence, evidenceOf } from './evidence.js';
import { type HashedRubric, Judge } from './judge.js';
import { References } from './references.js';

/** Also takes out the judges' own credentials. It remembers what it has seen, so make one for each request. */
export function judgeRedactor(
  redact: RedactConfig,
  judge: JudgeConfig | undefined,
): (text: string) => string {
  return textRedactor({ ...redact, env: [...redact.env, ...judgeSecretVariables(judge)] }, process.env);
}

/** What every judge of a run is given, be it a model or a person: each case's rubric, each trial's evidence. */
export class JudgeBrief {
  readonly config: JudgeConfig;
  readonly references: References;
  readonly #rubrics = new Map<string, HashedRubric>();
  readonly #redact: RedactConfig;

  /** `root` is where the paths in `grading` start. A faulty rubric is reported here, before any request. */
  constructor(
    private readonly project: Project,
    grading: Pick<Grading, 'cases' | 'judge' | 'redact'>,
    private readonly root: string,
  ) {
    this.config = grading.judge ?? judgeSchema.parse({});
    this.references = new References(resolve(project.root, this.config.references));
    this.#redact = grading.redact ?? project.config.redact;
    for (const path of new Set(grading.cases.flatMap((one) => one.rubric ?? this.config.rubric ?? []))) {
      const rubric = readYamlFile(resolve(root, path), rubricSchema);
      this.#rubrics.set(path, { rubric, hash: hashJson(rubric) });
    }
  }

  get rubrics(): HashedRubric[] {
    return [...this.#rubrics.values()];
  }

  requireRubric(): void {
    if (this.#rubrics.size > 0) return;
    throw new ToolreelError(
      'judge_unusable',
      'there is no rubric to judge by',
      'Name one with "judge: { rubric: FILE }" in toolreel.yaml.',
    );
  }

  rubricOf(one: Case): HashedRubric | undefined {
    return this.#rubrics.get(one.rubric ?? this.config.rubric ?? '');
  }

  evidenceOf({ case: one, record, trajectory, readDiff }: Trial): Evidence {
    const work = {
      input: one.turns ?? one.input ?? null,
      context: one.context,
      expectedOutput: one.expected_output,
      answer: record.turns ?? record.answer,
      trajectory,
      diff: one.workspace === undefined ? undefined : readDiff(),
    };
    return evidenceOf(work, this.config.evidence, judgeRedactor(this.#redact, this.config));
  }

  /** The configured judge, changed by the flags. */
  openJudge(runDir: string, flags: JudgeFlags, allowance?: Allowance): Judge {
    const { prompt } = this.config;
    const { modelPrices } = this.project.config;
    const judge = new Judge(
      { ...judgeSettings(this.config, flags, process.env), modelPrices },
      {
        runDir,
        dataDir: this.project.dataDir,
        prompt: prompt ? readText(resolve(this.root, prompt)) : DEFAULT_JUDGE_PROMPT,
        askAgain: flags.judgeAgain ?? false,
        env: process.env,
        allowance,
      },
    );
    for (const { rubric } of this.rubrics) judge.requireUsable(rubric);
    return judge;
  }
}
