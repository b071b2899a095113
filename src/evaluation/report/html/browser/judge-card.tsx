import type { VNode } from 'preact';
import { ownField } from '../../../../base/json/paths.js';
import { percent } from '../../../../base/text/figures.js';
import type { Dimension, Question } from '../../../../project/config/rubric.js';
import type { DimensionScore, JudgeResult, QuestionAnswer } from '../../../runs/judge-result.js';
import type { RunPage } from '../page.js';
import { Panel, VerdictChip } from './parts.js';
import { amount } from './wording.js';

/** The levels that the rubric describes. Those on either side of the score stand out. */
function Levels({ dimension, given }: { dimension: Dimension; given: DimensionScore }): VNode {
  const described = Object.keys(dimension.levels).map(Number);
  const score = Math.round(given.score);
  const nearest = [described.findLast((level) => level <= score), described.find((level) => level >= score)];
  return (
    <ul class="levels">
      {described.map((level) => (
        <li aria-current={nearest.includes(level)}>
          <span>{level}</span>
          <span class="grow">{dimension.levels[level]}</span>
          {given.probabilities && <span>{percent(given.probabilities[level - 1] ?? 0)}</span>}
        </li>
      ))}
    </ul>
  );
}

function ScoredDimension({ given, dimension }: { given: DimensionScore; dimension?: Dimension }): VNode {
  const { name, score, scale, weight, confidence, reasoning, evidence, suggestion } = given;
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
      {dimension?.description && <p class="asked">{dimension.description}</p>}
      {dimension && <Levels dimension={dimension} given={given} />}
      {reasoning && <p>{reasoning}</p>}
      {evidence?.map((quote) => (
        <blockquote>{quote}</blockquote>
      ))}
      {suggestion && <p class="note">Suggestion: {suggestion}</p>}
    </li>
  );
}

function AnsweredQuestion({ given, question }: { given: QuestionAnswer; question?: Question }): VNode {
  const { name, answer, probabilities, wanted, verdict, reasoning } = given;
  return (
    <li>
      <div class="spread">
        <strong>{name}</strong>
        <span class="note">{`${answer}; ${percent(wanted)} for the wanted answer`}</span>
        <VerdictChip verdict={verdict} />
      </div>
      {question && <p class="asked">{question.ask}</p>}
      <ul class="levels">
        {Object.entries(probabilities).map(([label, share]) => (
          <li aria-current={label === answer}>
            <span>{question?.want.includes(label) ? `${label} (wanted)` : label}</span>
            <span class="grow">{ownField(question?.choices, label)}</span>
            <span>{percent(share)}</span>
          </li>
        ))}
      </ul>
      {reasoning && <p>{reasoning}</p>}
    </li>
  );
}

interface JudgeCardProps {
  title: string;
  judge: JudgeResult;
  rubrics: RunPage['rubrics'];
}

export function JudgeCard({ title, judge, rubrics }: JudgeCardProps): VNode {
  const { score, threshold, resolvedModel, requestedModel, dimensions, questions, verdict } = judge;
  const rubric = ownField(rubrics, judge.hashes.rubric);
  return (
    <Panel title={title} note={resolvedModel ?? requestedModel}>
      <p>
        <VerdictChip verdict={verdict} />
        {score !== null && ` Score ${score.toFixed(3)}${threshold === null ? '' : `; ${threshold} passes`}`}
      </p>
      {judge.reasons.map((reason) => (
        <p class="note">{reason}</p>
      ))}
      <ul class="rows">
        {dimensions.map((given) => (
          <ScoredDimension
            given={given}
            dimension={rubric?.dimensions.find(({ name }) => name === given.name)}
          />
        ))}
        {questions.map((given) => (
          <AnsweredQuestion
            given={given}
            question={rubric?.questions.find(({ name }) => name === given.name)}
          />
        ))}
      </ul>
    </Panel>
  );
}
