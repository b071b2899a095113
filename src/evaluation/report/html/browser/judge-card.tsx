import type { VNode } from 'preact';
import { percent } from '../../../../base/text/figures.js';
import type { DimensionScore, JudgeResult } from '../../../runs/judge-result.js';
import { Panel, VerdictChip } from './parts.js';
import { amount } from './wording.js';

function Dimension({ name, score, scale, weight, confidence, ...words }: DimensionScore): VNode {
  const sureness = typeof confidence === 'number' ? percent(confidence) : confidence;
  return (
    <li>
      <div class="spread">
        <strong>{name}</strong>
        <span class="note">{`weight ${weight}, confidence ${sureness}`}</span>
        <strong>{`${amount(score)}/${scale}`}</strong>
      </div>
      <div class="bar">
        <span style={{ width: percent(score / scale) }} />
      </div>
      {words.reasoning && <p>{words.reasoning}</p>}
      {words.evidence?.map((quote) => (
        <blockquote>{quote}</blockquote>
      ))}
      {words.suggestion && <p class="note">Suggestion: {words.suggestion}</p>}
    </li>
  );
}

export function JudgeCard({ judge }: { judge: JudgeResult }): VNode {
  const { score, threshold, resolvedModel, requestedModel, dimensions, questions, verdict } = judge;
  return (
    <Panel title="What the judge made of it" note={resolvedModel ?? requestedModel}>
      <p>
        <VerdictChip verdict={verdict} />
        {score !== null && ` Score ${score.toFixed(3)}${threshold === null ? '' : `; ${threshold} passes`}`}
      </p>
      <ul class="rows">
        {dimensions.map((dimension) => (
          <Dimension key={dimension.name} {...dimension} />
        ))}
        {questions.map((question) => (
          <li key={question.name}>
            <div class="spread">
              <strong>{question.name}</strong>
              <span class="note">{`${question.answer}; ${percent(question.wanted)} for the wanted answer`}</span>
              <VerdictChip verdict={question.verdict} />
            </div>
            {question.reasoning && <p>{question.reasoning}</p>}
          </li>
        ))}
      </ul>
    </Panel>
  );
}
