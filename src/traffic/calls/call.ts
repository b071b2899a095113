import type { Json, JsonObject } from '../../base/json/value.js';
import type { UpstreamKind } from '../../project/config/proxy.js';
import type { Override } from '../../project/config/rules.js';
import type { ListPage } from '../../project/manifest/listing.js';
import type { Manifest } from '../../project/manifest/manifest.js';
import type { CallName, NamedCall } from '../../project/rules/call-names.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import type { StoredCall, TakeFile } from '../recordings/format.js';
import type { ParsedBody } from './body.js';
import type { Effect } from './effect.js';
import type { RpcMessage } from './rpc-message.js';
import type { Tool } from './tools.js';
import type { Header, WireRequest, WireResponse } from './wire.js';

/** One API that the agent talks to, once flags, config and recording are put together. */
export interface Upstream {
  name: string;
  kind: UpstreamKind;
  /** Empty for a server that is started by `command`. */
  origin: string;
  /** The URL's path, without a closing slash. */
  basePath: string;
  command?: string[];
  /** Where the command runs, if not in the project's folder. */
  cwd?: string;
  env?: string;
  port?: number;
  ca?: string;
  /** A model whose inference is done for real while the tools replay. */
  liveInReplay: boolean;
  /** Further paths on which a POST only runs a model. */
  inference?: string[];
  /** A program that works on a trial's copy of its workspace. There it always runs, and is not recorded. */
  liveInWorkspace?: boolean;
  readOnly?: boolean;
  isolated?: boolean;
  ignore: string[];
  volatile?: string[];
  manifest?: Manifest;
}

/** Everything that decides whether two requests are the same call. */
export type KeyParts = {
  method: string;
  path: string[];
  query: JsonObject;
  headers: JsonObject;
  format: ParsedBody['format'];
  body: Json;
  /** What counts beside the args, such as a client's answers to the server's questions. */
  input?: JsonObject;
  /** The lists that were sent with brackets. Many servers read `a[]=1&a[]=2` and `a=1&a=2` differently. */
  bracketedLists?: string[];
  /** Whose idempotency key a write uses again, if it does. */
  reusesIdempotencyKey?: string;
};

/** A value that the config's `ignore`, or a convention, took out of a call's key. */
export interface LoosenedValue {
  /** The config's entry, as it is written. */
  name: string;
  /** The field, path parameter or header that held the value. */
  field: string;
  value: Json;
  /** Which item it stood in, for each list above it: `/2/0`. */
  item?: string;
  /** The bytes that the value is a digest of. */
  content?: Buffer;
}

/** One request, understood. It is built from the redacted request, so it holds no secret. */
export interface Call extends NamedCall {
  effect: Effect;
  readsWith201?: boolean;
  key: string;
  keyed: KeyParts;
  /** Worked out on first use. */
  readonly loosened: readonly LoosenedValue[];
  /** The key with the config's `ignore` and `normalize` not applied. */
  exactKey(): string;
  /** The values of the arguments that some tool names as its `scope`, as text. */
  scopes: ReadonlyMap<string, string>;
  /** How the config and the manifest say to treat it. */
  rules: Tool;
  /** The name under `tools:` that would apply to it. */
  configName: string;
  aliases: readonly CallName[];
  /** What a write was sent under, so that the API takes a retry of it for the same write. */
  idempotencyKey?: string;
  protocol: Protocol;
  request: WireRequest;
  body: ParsedBody;
}

/** A request with its query and body parsed. */
export interface ParsedRequest {
  request: WireRequest;
  path: string;
  query: JsonObject;
  body: ParsedBody;
}

export interface Operation {
  name: string;
  args: JsonObject;
  /** The client chose this name for a group of operations, as for a GraphQL mutation. It runs nothing itself. */
  isLabel?: boolean;
  /** The name of the group that it is in. */
  label?: string;
}

/** What a protocol on top of HTTP makes of a request. */
export interface Understanding {
  /** Named operations inside the request. The first that is a known tool names the call. */
  operations?: Operation[];
  /** The first operation names the call even if no such tool is known. */
  alwaysNamed?: boolean;
  /** The same, unless the request is bound to a tool by its route or args. */
  namedUnlessBound?: boolean;
  /** Ever narrower names for the first operation, such as `git stash` and `git stash list`. The last known one names it. */
  narrowerNames?: string[];
  /** The request does several things, so no one tool's `readOnly`, `scope` or `touches` describes it. */
  isBatch?: boolean;
  effect?: Effect;
  kind?: Call['kind'];
  /** Parts of the key to use in place of the request's own. */
  keyed?: Partial<KeyParts>;
  /** The headers that may count in the key, where that is not all of the request's. */
  headers?: readonly Header[];
  /** Where in the keyed body the operation's args sit. */
  argsAt?: readonly string[];
}

/** A reply that Toolreel makes up, in place of the API's. */
export interface Refusal {
  status: number;
  outcome: 'unrecorded' | 'blocked' | 'failed' | 'dropped';
  message: string;
}

export interface AnswerContent {
  value: Json;
  /** What the tool itself returned, where the value wraps it. `ignore` names its fields. */
  payload?: Json;
  isError?: boolean;
  /** The server asks for more before it acts. */
  isInterim?: boolean;
}

/** A stored call as replay looks it up, where its protocol spreads one exchange over several requests. */
export interface UnfoldedCall {
  request: WireRequest;
  response: WireResponse;
  overlaps: number;
  /** What goes to the client's listening stream when it is served. */
  asides: readonly RpcMessage[];
  /** The server turned down how the request was sent. */
  isRejected?: boolean;
}

/** How a protocol's calls are read from a take, where one stored call alone does not tell. */
export interface TakeReader {
  /** A quick test that spares other takes the work. */
  mayOwn(stored: StoredCall): boolean;
  /** Its calls by position, in the form that replay looks them up. `positions` are theirs. */
  unfold(take: TakeFile, positions: readonly number[]): Map<number, UnfoldedCall>;
  /** Whether an unfolded call makes sense only together with other calls of its take. */
  dependsOnOthers(stored: StoredCall, call: UnfoldedCall): boolean;
  /** The tools that the server listed in this call's answer, if it did. */
  listPageAt(take: TakeFile, position: number): ListPage | undefined;
}

/** A protocol on top of HTTP. Only `understand` is needed; the rest is for what plain HTTP does otherwise. */
export interface Protocol {
  name: string;
  /** The kind of upstream that speaks nothing else. */
  upstreamKind?: UpstreamKind;
  /**
   * Client and server keep a connection, on which the server also speaks of its own accord. So calls are timed finely,
   * and no override applies to the traffic that keeps the connection going.
   */
  keepsConnection?: boolean;
  /** Only the agent's own process can run the tool, so Toolreel cannot send a recorded call again. */
  runsInAgent?: boolean;
  takes?: TakeReader;
  /** The answer describes tools, so a field named like a secret holds a schema. */
  listsTools?(call: Call): boolean;
  /** A client makes this call to a short-lived copy of its server, which is no run of the agent. */
  isProbe?(tool: string): boolean;
  /** A call that is no tool call, and yet reads what a write may change. */
  readsData?(tool: string): boolean;
  /** The further ways to read a result, such as what a tool put inside the envelope. */
  readingsOf?(result: Json): Json[];
  /** OpenTelemetry's attributes for a request with this body, in place of HTTP's. */
  spanAttributes?(body: Json | undefined): Record<string, string | undefined>;
  /** Redacts the headers that repeat an argument. `redact` gives what the body made of a value. */
  redactMirrors?(sent: readonly Header[], redacted: Header[], redact: (value: string) => string): Header[];
  /** Undefined when the request is not of this protocol. */
  understand(message: ParsedRequest, upstream: Upstream): Understanding | undefined;
  /** The request for a call to any tool, where all have one form. `like` is a recorded request to that upstream. */
  requestFor?(call: CallName, upstream: Upstream, like: WireRequest | undefined): WireRequest;
  /** Makes a recorded answer fit the live request, whose ids differ. */
  readdress?(response: WireResponse, recorded: WireRequest, call: Call): WireResponse;
  /** The answer without its envelope. By default, the body. */
  resultOf?(response: WireResponse): AnswerContent;
  /** Calls that are answered with a handle, and whose results come with later calls. */
  handles?: {
    isHandle(entry: TrajectoryEntry): boolean;
    withResults(entries: readonly TrajectoryEntry[]): TrajectoryEntry[];
  };
  /** A refusal in the form that this protocol's clients understand. */
  refuse?(refusal: Refusal, call: Call): WireResponse | undefined;
  /** An override's `respond` in that form. */
  respond?(respond: NonNullable<Override['respond']>, call: Call): WireResponse | undefined;
  /** Applies an override's `patch` to the result inside the envelope. */
  patch?(response: WireResponse, patch: Json): WireResponse;
}
