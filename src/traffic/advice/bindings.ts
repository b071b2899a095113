import type { Call } from '../calls/call.js';
import { decodeEscapes } from '../calls/pairs.js';
import { routedPath } from '../calls/routes.js';
import { splitTarget } from '../calls/wire.js';
import { looksMinted, nounIn } from '../values/vocabulary.js';
import { looksDrawn } from './habits.js';
import type { ToolEntry } from './settings.js';

/** The entry under `tools:` that covers a call. */
export interface CoveringEntry {
  entry: ToolEntry;
  /** The parameter that each segment of the path is, if any. */
  parameters: (string | undefined)[];
}

const VERSION = /^v\d|^\d{4}-\d\d-\d\d$|^\d+\.\d+$/;

export const segmentsOf = ({ request }: Call): string[] =>
  routedPath(splitTarget(request.target)[0]).split('/');

const holdsId = (segment: string): boolean =>
  !VERSION.test(segment) &&
  (/^\d+$/.test(segment) || looksDrawn(segment) || (/[_-]\d+$/.test(segment) && looksMinted(segment)));

/**
 * A call that is bound keeps its tool. Any other gets an entry named by its route, with a parameter wherever its path
 * has an id or differs from that of a like call: `POST /issues/{issue_id}/comments`.
 */
export function entryFor(call: Call, alike: readonly Call[] = []): CoveringEntry {
  const segments = segmentsOf(call);
  if (call.rules.name || !call.configName.includes(' /')) {
    const parameters = segments.map((segment) =>
      Object.keys(call.args).find((name) => String(call.args[name]) === decodeEscapes(segment)),
    );
    return { entry: { tool: call.configName }, parameters };
  }
  const others = alike.map(segmentsOf).filter(({ length }) => length === segments.length);
  const taken = new Set([call, ...alike].flatMap(({ args }) => Object.keys(args)));
  const parameters: CoveringEntry['parameters'] = [];
  segments.forEach((segment, at) => {
    const varies = holdsId(segment) || others.some((other) => other[at] !== segment);
    const noun = parameters[at - 1] ? '' : nounIn(segments[at - 1] ?? '');
    const stem = /^[a-z]+$/.test(noun) ? `${noun}_id` : 'id';
    // A field of the same name and value is the same argument. Any other must not be hidden by the parameter.
    const isFree = (name: string): boolean =>
      !taken.has(name) || (!parameters.includes(name) && String(call.args[name]) === segment);
    let name = stem;
    for (let number = 2; !isFree(name); number++) name = `part${number}_${stem}`;
    if (varies) taken.add(name);
    parameters.push(varies ? name : undefined);
  });
  const path = segments.map((segment, at) => (parameters[at] ? `{${parameters[at]}}` : segment)).join('/');
  const route = `${call.request.method} ${path}`;
  return { entry: { tool: route, http: parameters.some(Boolean) ? route : undefined }, parameters };
}
