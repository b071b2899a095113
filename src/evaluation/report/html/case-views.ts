import { ownField } from '../../../base/json/paths.js';
import { type Json, stringifyJson } from '../../../base/json/value.js';
import type { Case } from '../../../project/config/cases.js';
import { redactSchema } from '../../../project/config/proxy.js';
import { textRedactor } from '../../../traffic/secrets/redact-text.js';
import { excuseOf, utcDay } from '../../gate/health.js';
import type { Run } from '../../runs/run.js';
import type { Summary } from '../../runs/summary.js';
import type { Packs, Show } from './packs.js';
import type { CaseView, Field } from './page.js';
import { fieldsOf } from './trial-detail.js';

/** A case as its author would write it, without the defaults that say nothing. */
function answerKey({ expect }: Case): Json | undefined {
  const isDefault = ([name, value]: [string, unknown]): boolean =>
    value === 'any' ||
    (name !== 'calls' && typeof value === 'object' && Object.keys(value ?? {}).length === 0);
  const entries = Object.entries(expect).filter((entry) => !isDefault(entry));
  return entries.length > 0 ? (Object.fromEntries(entries) as Json) : undefined;
}

function caseFields(one: Case, keyHeld: boolean, show: Show): Field[] {
  return fieldsOf(
    [
      ['Input', one.turns ?? one.input],
      ['Description', one.description],
      [
        `Answer key (${one.file})`,
        keyHeld ? answerKey(one) : 'It was edited after the run began: see that file.',
      ],
      ['Expected output', one.expected_output],
    ],
    show,
  );
}

/** Unlike a trial, a case has not been through the proxy, and its input may hold a credential. */
export function caseRedactor({ grading }: Run): (value: Json) => string {
  const redact = textRedactor(grading.redact ?? redactSchema.parse({}), process.env);
  return (value) => redact(typeof value === 'string' ? value : stringifyJson(value, 2));
}

export function caseViews(run: Run, { suite, hashes }: Summary, packs: Packs): CaseView[] {
  const { grading } = run;
  const redact = caseRedactor(run);
  const show: Show = (value) => packs.show()(redact(value));
  return grading.cases.map((one) => {
    const standing = ownField(suite?.cases, one.id) ?? one;
    const { owner, tags } = standing;
    const labels = [excuseOf(standing, utcDay(new Date())), owner && `owner: ${owner}`, ...tags];
    // A regrade takes the key from the project, so the frozen one may not be what was used.
    const keyHeld = (['keys', 'budgets'] as const).every(
      (kind) => ownField(hashes?.[kind], one.id) === ownField(grading.hashes[kind], one.id),
    );
    return {
      id: one.id,
      labels: labels.flatMap((label) => label || []),
      place: packs.add(caseFields(one, keyHeld, show)),
    };
  });
}
