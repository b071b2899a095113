import { resolve } from 'node:path';
import { ToolreelError } from '../../base/errors.js';
import { displayPath } from '../../base/files/display-path.js';
import { readText } from '../../base/files/text.js';
import { didYouMean } from '../../base/text/suggestion.js';
import type { Project } from '../../project/config/project.js';
import {
  KIND_OF_COMMAND,
  mayLackUrl,
  runsInAgent,
  type UpstreamConfig,
  upstreamName,
  upstreamUrl,
} from '../../project/config/proxy.js';
import type { Upstream } from '../../traffic/calls/call.js';
import type { Pin, RecordedUpstream } from '../../traffic/recordings/format.js';
import { pinFor } from '../../traffic/recordings/format.js';
import type { Mode } from '../modes.js';
import { MODES } from '../modes.js';

export interface UpstreamChoice {
  mode: Mode;
  /** Each `[name=]URL`, or the name of a known upstream. */
  upstreams?: readonly string[];
  /** Leave out the upstreams that `upstreams` does not name, as replay always does. */
  onlyNamed?: boolean;
  /** A PEM file to trust, for all upstreams. */
  ca?: string;
}

type Known = Map<string, UpstreamConfig>;

/** The upstream of the agent's functions. It needs no config, and may have some, such as `isolated`. */
const FUNCTIONS = 'functions';

/** The config's order holds when it lists everything; otherwise the recording knows best which came first. */
function knownUpstreams({ config }: Project, recorded: readonly RecordedUpstream[]): Known {
  const fromRecording = new Map(recorded.toReversed().map(({ name, ...rest }) => [name, rest]));
  const [recordedNames, configNames] = [recorded.map(({ name }) => name), Object.keys(config.upstreams)];
  const order = recorded.every(({ name, kind }) => configNames.includes(name) || runsInAgent(kind))
    ? [...configNames, ...recordedNames]
    : [...recordedNames, ...configNames];
  return new Map(
    order.map((name) => {
      const own = config.upstreams[name];
      const isBare = !own?.url && !own?.command;
      return [
        name,
        {
          ...(name === FUNCTIONS && isBare && { kind: 'function' as const }),
          ...fromRecording.get(name),
          ...(own?.command ? { kind: KIND_OF_COMMAND, url: undefined } : {}),
          ...(runsInAgent(own?.kind) && { url: undefined }),
          ...own,
        },
      ];
    }),
  );
}

function nameFor(url: string, position: number, known: Known, flags: readonly string[]): string {
  const sameAs = (part: 'href' | 'origin'): string | undefined =>
    [...known].find(
      ([, upstream]) => upstream.url && new URL(upstream.url)[part] === new URL(url)[part],
    )?.[0];
  const inItsPlace = known.size === flags.length ? [...known.keys()][position] : undefined;
  const sharesOrigin = flags.filter((flag) => flag.includes(new URL(url).origin)).length > 1;
  return (
    sameAs('href') ??
    (sharesOrigin ? undefined : sameAs('origin')) ??
    inItsPlace ??
    (position === 0 ? 'api' : `api${position + 1}`)
  );
}

function fromFlags(flags: readonly string[], known: Known, mode: Mode): Known {
  const chosen: Known = new Map();
  flags.forEach((flag, position) => {
    const [, given, url = flag] = /^([^=:/]+)=(.*)$/s.exec(flag) ?? [];
    const fault = known.has(flag)
      ? undefined
      : (upstreamUrl.safeParse(url).error ?? upstreamName.optional().safeParse(given).error);
    if (fault) {
      throw new ToolreelError(
        'usage',
        `--upstream ${flag.replace(/(?<=\/\/)[^/]*@|(?<=\?).*/g, '…')}: ${fault.issues[0]?.message}.${didYouMean(flag, known.keys())}`,
        'Write it as --upstream https://api.example.com, or --upstream name=https://api.example.com',
      );
    }
    const name = known.has(flag) ? flag : (given ?? nameFor(url, position, known, flags));
    if (chosen.has(name))
      throw new ToolreelError(
        'usage',
        `--upstream: "${name}" is given twice`,
        'Give each upstream its own name, as name=URL.',
      );
    if (MODES[mode].isOffline && known.size > 0 && !known.has(name)) {
      throw new ToolreelError(
        'usage',
        `--upstream ${flag}: the recording has no such upstream`,
        `It has: ${[...known.keys()].join(', ')}.`,
      );
    }
    chosen.set(
      name,
      known.has(flag) ? { ...known.get(name) } : { ...known.get(name), url, command: undefined },
    );
  });
  return chosen;
}

export function toUpstream(
  project: Project,
  name: string,
  config: UpstreamConfig,
  pins: readonly Pin[],
  choice: UpstreamChoice,
): Upstream {
  const kind = config.kind ?? 'http';
  const { isOffline } = MODES[choice.mode];
  if (!config.url && !config.command && !runsInAgent(kind) && !(mayLackUrl(kind) && isOffline)) {
    throw new ToolreelError(
      'usage',
      `the upstream "${name}" has no url`,
      `Add one in toolreel.yaml, or pass --upstream ${name}=URL.`,
    );
  }
  const url = config.url ? new URL(config.url) : undefined;
  const liveInReplay = kind === 'model' && config.replay !== 'recorded';
  const ca = choice.ca ? resolve(choice.ca) : config.ca && resolve(project.root, config.ca);
  if (ca && (!isOffline || liveInReplay) && !readText(ca).includes('-----BEGIN CERTIFICATE-----')) {
    throw new ToolreelError(
      'usage',
      `${displayPath(ca)}: holds no PEM certificate`,
      'Give the CA certificate in PEM form.',
    );
  }
  return {
    name,
    kind,
    origin: url?.origin ?? '',
    basePath: url?.pathname.replace(/\/$/, '') ?? '',
    command: config.command,
    env: config.env,
    port: config.port,
    ca,
    liveInReplay,
    inference: config.inference,
    liveInWorkspace: (kind !== 'model' && config.replay === 'live') || undefined,
    readOnly: config.readOnly,
    isolated: config.isolated,
    volatile: [...project.config.volatile, ...(config.volatile ?? [])],
    ignore: [...project.config.ignore, ...(config.ignore ?? [])],
    manifest: kind === 'model' ? undefined : pinFor(pins, name)?.manifest,
  };
}

/** Flags beat the config, and the config beats the recording. In replay, flags also pick which upstreams are served. */
export function chooseUpstreams(
  project: Project,
  recorded: readonly RecordedUpstream[],
  pins: readonly Pin[],
  choice: UpstreamChoice,
): Upstream[] {
  const all = [...knownUpstreams(project, recorded)];
  // No flag leaves these out: without its stand-in, a command would run for real.
  const inAgent = all.filter(([, { kind }]) => runsInAgent(kind));
  const known = new Map(all.filter(([, { kind }]) => !runsInAgent(kind)));
  const flags = (choice.upstreams ?? []).filter((flag) => !inAgent.some(([name]) => name === flag));
  const flagged = fromFlags(flags, known, choice.mode);
  const rest =
    (MODES[choice.mode].isOffline || choice.onlyNamed) && flagged.size > 0
      ? []
      : [...known].filter(([name]) => !flagged.has(name));
  return [...flagged, ...rest, ...inAgent].map(([name, config]) =>
    toUpstream(project, name, config, pins, choice),
  );
}

/** The upstream of the agent's functions, which every session has, whether or not it is among these. */
export function functionsUpstream(
  project: Project,
  upstreams: readonly Upstream[],
  pins: readonly Pin[],
  choice: UpstreamChoice,
): Upstream {
  const name = upstreams.some((other) => other.name === FUNCTIONS) ? `own-${FUNCTIONS}` : FUNCTIONS;
  return (
    upstreams.find(({ kind }) => kind === 'function') ??
    toUpstream(project, name, { kind: 'function' }, pins, choice)
  );
}

/** A server's command is left out: it may hold a key, and a recording must never make anything run. */
export function asRecorded(
  { name, kind, origin, basePath, env, port, liveInReplay }: Upstream,
  redact: (text: string) => string,
): RecordedUpstream {
  const url = origin ? origin + redact(basePath) : undefined;
  return { name, kind, url, env, port, replay: kind === 'model' && !liveInReplay ? 'recorded' : undefined };
}
