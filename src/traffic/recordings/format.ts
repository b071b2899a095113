import * as z from 'zod';
import type { StoredFormat, Upgrade } from '../../base/files/stored-format.js';
import { formatField, versionAfter } from '../../base/files/stored-format.js';
import { section } from '../../project/config/fields.js';
import { upstreamKind, upstreamName, upstreamUrl, variableName } from '../../project/config/proxy.js';
import { manifestSchema } from '../../project/manifest/manifest.js';
import { hiddenValueSchema } from '../secrets/hidden.js';
import { storedBodyShape } from './stored-body.js';
import { namingCallersByOrder } from './take-upgrades.js';

const HEAD_UPGRADES: readonly Upgrade[] = [];
const TAKE_UPGRADES: readonly Upgrade[] = [
  (take) => ({ ...namingCallersByOrder(take), partialHeaders: true }),
];
export const HEAD_FORMAT = versionAfter(HEAD_UPGRADES);
export const TAKE_FORMAT = versionAfter(TAKE_UPGRADES);
export const HEAD_FILE = 'recording.json';
export const TAKES_FOLDER = 'takes';
export const EXPLORED_FOLDER = 'explored';

const pinSchema = section({
  /** Absent for the manifest that all upstreams share. */
  upstream: z.string().optional(),
  /** From the project's folder. */
  file: z.string(),
  manifest: manifestSchema,
});
export type Pin = z.infer<typeof pinSchema>;

const recordedUpstreamSchema = section({
  name: upstreamName,
  kind: upstreamKind,
  url: upstreamUrl.optional(),
  env: variableName.optional(),
  port: z.int().optional(),
  replay: z.literal('recorded').optional(),
});
export type RecordedUpstream = z.infer<typeof recordedUpstreamSchema>;

/** `recording.json`. It holds no time or count, so two branches that record write the same file. */
export const headSchema = section({
  format: formatField,
  upstreams: z.array(recordedUpstreamSchema),
  pins: z.array(pinSchema),
});
export type RecordingHead = z.infer<typeof headSchema>;

const headerValue = z
  .string()
  .regex(/^[\t\x20-\x7e\x80-\xff]*$/, 'a header value is one line of Latin-1 text');
const headers = z.record(
  z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/),
  z.union([headerValue, z.array(headerValue)]),
);
export type StoredHeaders = z.infer<typeof headers>;

const storedCallSchema = section({
  upstream: z.string(),
  /** For the reader only, except in a fixture: loading works it out again. */
  tool: z.string().optional(),
  /** How many of the following calls arrived before this one was answered. */
  overlaps: z.int().min(0).optional(),
  /** A model's turn that sends the same tools as an earlier one, so that it pins nothing more. */
  sameTools: z.boolean().optional(),
  request: section({ method: z.string(), url: z.string(), headers: headers.optional(), ...storedBodyShape }),
  /** Null for a write that was sent and never answered: it may have changed what later calls saw. */
  response: section({
    status: z.int().min(200).max(999),
    headers: headers.optional(),
    unfinished: z.boolean().optional(),
    ...storedBodyShape,
  }).nullable(),
});
export type StoredCall = z.infer<typeof storedCallSchema>;

/** What changes each time the same call is recorded: its timing, and headers such as `Date`. */
const momentSchema = section({
  /** When the call started, in milliseconds. It places what a server said of its own accord between the calls. */
  at: z.number().optional(),
  /** When the call was sent, in milliseconds since 1970. */
  time: z.number().optional(),
  /** The request ids that the client made up, where the answer repeats them. */
  echoed: headers.optional(),
  ms: z.number().optional(),
  chunks: z.array(z.tuple([z.number(), z.number()])).optional(),
  headers: headers.optional(),
});
export type Moment = z.infer<typeof momentSchema>;

export const takeSchema = section({
  format: formatField,
  recordedAt: z.iso.datetime({ offset: true }),
  /** The value of `TOOLREEL_NOW`. */
  now: z.string(),
  /** The hashes of the manifests that it was made with. */
  manifests: z.array(z.string()),
  /** Each upstream's origin at the time; links in the answers point there. */
  origins: z.record(z.string(), upstreamUrl),
  /** It was made by a version that did not store all the request headers that count today. */
  partialHeaders: z.boolean().optional(),
  /** The case that it was recorded for. `--fresh` on another case leaves it alone. */
  case: z.string().optional(),
  /** How to tell again each value that a placeholder in a request hides. */
  hidden: z.array(hiddenValueSchema).optional(),
  imported: z.boolean().optional(),
  /** Imported from a plain fixture: its calls match by `tool` and args alone. */
  fixture: z.boolean().optional(),
  calls: z.array(storedCallSchema),
  /** One for each call. They stand apart, on one line, to keep them out of a diff. */
  moments: z.array(momentSchema).optional(),
});
export type TakeFile = z.infer<typeof takeSchema>;

const visitSchema = section({
  id: z.string(),
  recordedAt: takeSchema.shape.recordedAt,
  hidden: takeSchema.shape.hidden,
  /** Positions in the file's `calls`, in the order in which they were sent. */
  calls: z.array(z.int().min(0)),
});

/** What one `explore` found for one case. */
const exploredSchema = section({
  format: formatField,
  now: takeSchema.shape.now,
  manifests: takeSchema.shape.manifests,
  origins: takeSchema.shape.origins,
  case: takeSchema.shape.case,
  calls: takeSchema.shape.calls,
  visits: z.array(visitSchema),
  moments: takeSchema.shape.moments,
}).refine(({ calls, visits }) => visits.every((visit) => visit.calls.every((at) => at < calls.length)), {
  path: ['visits'],
  message: 'a visit names a call that the file lacks; restore the file, or delete it',
});
export type ExploredFile = z.infer<typeof exploredSchema>;
export const storedExplored: StoredFormat<ExploredFile> = { upgrades: TAKE_UPGRADES, schema: exploredSchema };

export const storedHead: StoredFormat<RecordingHead> = { upgrades: HEAD_UPGRADES, schema: headSchema };
/** A field that the schema does not know is refused: dropping it could change what the take answers. */
export const storedTake: StoredFormat<TakeFile> = { upgrades: TAKE_UPGRADES, schema: takeSchema };

export interface Take extends TakeFile {
  recording: string;
  /** The file's name, without `.json`. */
  id: string;
  /** No agent made it: it is a visit of `explore`, and stands in the file of this name. */
  explored?: string;
}

export interface Recording {
  name: string;
  dir: string;
  head: RecordingHead;
  /** Oldest first. */
  takes: Take[];
  /** The visits of `explore`, oldest first. */
  explored?: Take[];
}

export function pinHashes(pins: readonly Pin[]): string[] {
  return pins.map(({ manifest }) => manifest.hash).sort();
}

export function isMadeWith({ manifests }: Pick<TakeFile, 'manifests'>, pins: readonly Pin[]): boolean {
  return manifests.join() === pinHashes(pins).join();
}

/** An ISO time as `TOOLREEL_NOW` gives it: in whole seconds. */
export function asFixedTime(isoTime: string): string {
  return isoTime.replace(/\.\d+Z$/, 'Z');
}

export function pinFor(pins: readonly Pin[], upstream: string | undefined): Pin | undefined {
  return pins.find((pin) => pin.upstream === upstream) ?? pins.find((pin) => pin.upstream === undefined);
}
