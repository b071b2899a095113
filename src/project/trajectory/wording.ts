import { aroundParting, preview } from '../../base/json/differences.js';
import { figure } from '../../base/text/figures.js';
import type { Miss, Usage } from './entry.js';

const LINE_VALUE_LENGTH = 78;

/** Many tools may share one request line, so the tool comes first. */
function named({ tool, request }: NonNullable<Miss['nearest']>): string {
  const line = request.slice(0, 300);
  return tool.includes(' /') ? line : `${tool} (${line})`;
}

/** Why a call was unrecorded, the nearest call, what differs, and the line that would mend it. */
export function describeMiss({ reason, message, nearest, differences, fix }: Miss): string[] {
  return [
    `${reason}: ${message}`,
    ...(nearest && reason === 'new' ? [`nearest: ${named(nearest)} ${preview(nearest.args, 160)}`] : []),
    ...differences.map(
      ({ path, recorded, sent }) =>
        `differs at ${path}: recorded ${preview(aroundParting(recorded, sent, LINE_VALUE_LENGTH))}, sent ${preview(aroundParting(sent, recorded, LINE_VALUE_LENGTH))}`,
    ),
    ...(fix
      ? fix.split('\n').map((line) => `tune can cure it, and would merge into the config: ${line}`)
      : []),
  ];
}

/** The ways in which an answer is not simply what an agent's take recorded, each with its meaning. */
export const ANSWER_MARKS = {
  approximate: 'The answer was recorded for a call of similar wording.',
  explored: 'The answer was recorded by explore, not by an agent.',
  renamed: "Ids, times or made-up values in the answer were replaced by this session's own.",
};
type AnswerMark = keyof typeof ANSWER_MARKS;

export function answerMarksOf(call: Partial<Record<AnswerMark, boolean>>): AnswerMark[] {
  return (Object.keys(ANSWER_MARKS) as AnswerMark[]).filter((mark) => call[mark]);
}

export function describeUsage({ inputTokens, outputTokens, usd }: Usage): string {
  const count = (tokens: number | null): string => tokens?.toLocaleString('en') ?? '?';
  const tokens =
    (inputTokens ?? outputTokens) === null
      ? 'tokens unknown'
      : `${count(inputTokens)} in, ${count(outputTokens)} out`;
  return `${tokens} · ${usd === null ? 'cost unknown' : `${figure(usd)} USD`}`;
}
