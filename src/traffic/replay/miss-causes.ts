import { canonicalJson } from '../../base/json/canonical.js';
import { differences, preview } from '../../base/json/differences.js';
import type { Json } from '../../base/json/value.js';
import { truncatedList } from '../../base/text/figures.js';
import type { Miss } from '../../project/trajectory/entry.js';
import type { Call } from '../calls/call.js';
import type { ReplayIndex } from './index.js';
import { agedValues } from './loosening/ages.js';
import { loosenedBy } from './loosening/disproof.js';
import type { RecordedCall } from './recorded.js';
import type { ReplayObstacle } from './state.js';
import { describeDifferences } from './world/differences.js';

const takeName = ({ take: { file } }: RecordedCall): string => `${file.recording}/${file.id}`;

/** Why a call that is recorded in this very state has no answer. */
export function describeObstacle(obstacle: ReplayObstacle): Pick<Miss, 'message'> {
  const where = `Recorded in take ${takeName(obstacle.recorded)}, but`;
  switch (obstacle.kind) {
    case 'unclear':
      return {
        message: `${where} a number or text in its answer may or may not be one that this session knows under another value.`,
      };
    case 'suspects': {
      const lacking = truncatedList(
        obstacle.lacking.map(({ subject }) => subject.tool),
        3,
      );
      return {
        message: `${where} its answer changed after ${lacking}, which may have been the cause, and which this session has not called.`,
      };
    }
    case 'disagrees': {
      const { disagreement } = obstacle;
      if (!disagreement)
        return { message: `${where} that take disagrees with an answer that this session has had.` };
      const { call, other, differences } = disagreement;
      return {
        message:
          `${where} that take disagrees with one that this session was served from. ` +
          `${takeName(other)} and ${takeName(call)} differ on ${call.subject.tool} in ${describeDifferences(differences)}.`,
      };
    }
  }
}

/** The values that the key leaves to `age`, or to a line that is disproved. */
export function loosenedDifferences(
  recorded: Call,
  sent: Call,
  { disproved }: ReplayIndex,
): Miss['differences'] {
  const names = disproved.of(sent).map(({ name }) => name);
  const valuesOf = (call: Call): Json =>
    Object.fromEntries(
      [...agedValues(call), ...loosenedBy(call).filter(({ name }) => names.includes(name))].map(
        ({ name, value }) => [name, value],
      ),
    );
  if (recorded.tool !== sent.tool) return [];
  return differences(valuesOf(recorded), valuesOf(sent)).map(({ path, before, after }) => ({
    path: `args.${path}`,
    recorded: before,
    sent: after,
  }));
}

/** Why a line of the config did not make the call match. */
export function noteOnLoosening(call: Call, nearest: Call, { disproved }: ReplayIndex): string | undefined {
  const [disproof] = disproved.of(call);
  if (!disproof) {
    const isOtherAge =
      call.rules.aged.length > 0 && canonicalJson(call.keyed) === canonicalJson(nearest.keyed);
    return isOtherAge ? 'The recorded times have another age.' : undefined;
  }
  const { setting, name, calls } = disproof;
  const line = setting === 'ignore' ? `ignore: [${name}]` : `normalize: { ${name}: … }`;
  const [one, other] = calls.map(
    ({ call: { args }, position }) => `call ${position + 1} ${preview(args, 100)}`,
  );
  const { recording, id } = calls[0].take.file;
  return `"${line}" is disproved for ${call.tool}, so only an exact match is served: in take ${recording}/${id}, ${one} and ${other} got different answers.`;
}
