import { asText, isObject, type Json, type JsonObject, stringifyJson } from '../../base/json/value.js';
import { type Dimension, labelsOf, levelTexts, type Question } from '../../project/config/rubric.js';

const SHORT_RESULT_CHARS = 600;

/** A margin keeps an agent's text from passing for a prompt. */
function quoted(text: string): string[] {
  return text.split(/\r?\n/).map((line) => `  | ${line}`);
}

function callLines(call: Json, whole: boolean): string[] {
  if (!isObject(call)) return quoted(asText(call));
  const result = asText(call.result ?? null);
  const left = whole ? 0 : result.length - SHORT_RESULT_CHARS;
  const shown =
    left > 0 ? `${result.slice(0, SHORT_RESULT_CHARS)} (${left} more characters: type e)` : result;
  const end = call.not_carried_out ?? (call.is_error ? 'error' : call.status);
  return quoted(`${call.tool} ${stringifyJson(call.args)} -> ${end}\n  ${shown}`);
}

/** What the judge was sent, and nothing of what it said. */
export function recordLines(record: JsonObject, whole: boolean): string[] {
  return Object.entries(record).flatMap(([name, part]) => {
    if (name === 'evidence' && Array.isArray(part)) {
      return [
        'calls:',
        ...(part.length > 0 ? part.flatMap((call) => callLines(call, whole)) : quoted('none')),
      ];
    }
    return [
      `${name.replaceAll('_', ' ')}:`,
      ...quoted(typeof part === 'string' ? part : stringifyJson(part, 2)),
    ];
  });
}

/** One thing to grade; its options are picked by number. */
export interface Step {
  name: string;
  heading: string;
  options: string[];
}

export function dimensionStep(dimension: Dimension): Step {
  const { name, description } = dimension;
  return { name, heading: description ? `${name}: ${description}` : name, options: levelTexts(dimension) };
}

export function questionStep(question: Question): Step {
  const options = labelsOf(question).map((label) => {
    const meaning = question.choices?.[label];
    return meaning ? `${label}: ${meaning}` : label;
  });
  return { name: question.name, heading: `${question.name}: ${question.ask}`, options };
}

export function stepLines({ heading, options }: Step): string[] {
  return ['', heading, ...options.map((option, at) => `  ${at + 1}  ${option}`)];
}
