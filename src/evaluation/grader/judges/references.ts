import { existsSync } from 'node:fs';
import * as z from 'zod';
import { writeAtomically } from '../../../base/files/atomic.js';
import type { Upgrade } from '../../../base/files/stored-format.js';
import { formatField, parseStored, versionAfter } from '../../../base/files/stored-format.js';
import { readText } from '../../../base/files/text.js';
import { stringifyJson } from '../../../base/json/value.js';
import { word } from '../../../project/config/fields.js';
import type { JudgeResult } from '../../runs/judge-result.js';

const REFERENCE_UPGRADES: readonly Upgrade[] = [];
export const REFERENCE_FORMAT = versionAfter(REFERENCE_UPGRADES);

/** Grades for one output that a judge's grades are held against. */
const referenceSchema = z.object({
  format: formatField,
  case: z.string(),
  graded_by: word(['human', 'model']),
  /** The person's or the model's name. */
  grader: z.string().optional(),
  graded_at: z.string().optional(),
  graded_output_sha256: z.string(),
  graded_rubric_sha256: z.string(),
  /** The same words may be true after one set of calls and false after another. */
  graded_evidence_sha256: z.string().optional(),
  scores: z.record(z.string(), z.number().min(1)).default({}),
  answers: z.record(z.string(), z.string()).default({}),
});
export type Reference = z.infer<typeof referenceSchema>;
type Hashes = JudgeResult['hashes'];

/** The fields that tie a reference to what was graded. */
export function referenceTo(
  caseId: string,
  hashes: Hashes,
): Omit<Reference, 'graded_by' | 'scores' | 'answers'> {
  return {
    format: REFERENCE_FORMAT,
    case: caseId,
    graded_at: new Date().toISOString(),
    graded_output_sha256: hashes.output,
    graded_rubric_sha256: hashes.rubric,
    graded_evidence_sha256: hashes.evidence,
  };
}

/** A JSON Lines file that only grows, so that two people's grades merge in git. */
export class References {
  readonly #byOutput = new Map<string, Reference[]>();

  constructor(readonly file: string) {
    const lines = existsSync(file) ? readText(file).split('\n') : [];
    for (const [index, line] of lines.entries()) {
      const place = `${file}:${index + 1}`;
      if (line.trim())
        this.#index(parseStored(place, line, { upgrades: REFERENCE_UPGRADES, schema: referenceSchema }));
    }
  }

  #index(reference: Reference): void {
    const others = this.#byOutput.get(reference.graded_output_sha256) ?? [];
    others.push(reference);
    this.#byOutput.set(reference.graded_output_sha256, others);
  }

  /** Those made for this very output and rubric: the latest of each grader. */
  matching(caseId: string, { output, rubric, evidence }: Hashes): Reference[] {
    const valid = (this.#byOutput.get(output) ?? []).filter(
      (one) =>
        one.case === caseId &&
        one.graded_rubric_sha256 === rubric &&
        (one.graded_evidence_sha256 ?? evidence) === evidence,
    );
    return [...new Map(valid.map((one) => [`${one.graded_by} ${one.grader}`, one])).values()];
  }

  /** The file is read again first: an editor may have saved it in another encoding, or with more lines. */
  add(references: Reference[]): void {
    const earlier = existsSync(this.file) ? readText(this.file).trimEnd() : '';
    const lines = [...(earlier ? [earlier] : []), ...references.map((one) => stringifyJson(one))];
    writeAtomically(this.file, `${lines.join('\n')}\n`);
    for (const reference of references) this.#index(reference);
  }
}
