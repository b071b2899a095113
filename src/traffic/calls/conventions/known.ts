import { valueAt } from '../../../base/json/value.js';
import type { Effect } from '../effect.js';
import { type CodexNoise, codexFolder, withoutCodexNoise } from './codex.js';
import { withoutGitClient } from './git-packets.js';
import type { Convention, ConventionInput } from './recognise.js';
import { withNumberedCallIds } from './tool-call-ids.js';

// What Toolreel knows of particular APIs and clients, so that they need no config.

const oneOf = (...patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join('|')})$`, 'i');

/** The header of an idempotency key, under its standard name and its vendors'. */
export const IDEMPOTENCY_HEADER = oneOf(
  '.*idempoten(?:cy|ce|t)(?:[-_]?(?:key|token|id))?',
  '(?:paypal|repeatability)-request-id',
);

/** Request headers that are known to frame the message, or to vary with the client or the attempt. */
export const NOISE_HEADER = oneOf(
  'host|connection|keep-alive|content-length|content-encoding|transfer-encoding|te|trailer|expect|upgrade',
  'http2-settings|proxy-.*|via|forwarded|x-forwarded-(?:for|host|proto|port|scheme|server|ssl|prefix)|x-real-ip|x-toolreel-.*|:.*',
  'accept-encoding|accept-charset|pragma|content-md5|(?:content-)?digest',
  '.*user-agent.*|x-stainless-.*|x-goog-api-client|.*-telemetry|x-client-info',
  'x-(?:.*-)?sdk(?:-(?:version|name|lang|language|client|platform|runtime|variant|date))?',
  'npm-(?:session|command|in-ci|auth-type|scope)|pacote-.*|x-fetch-attempts|x-fern-.*|x-typesafe-runtime',
  'date|x-(?:amz|ms|goog)-date|(?:x-)?(?:\\w+-)?(?:request-|access-|api-)?nonce|repeatability-first-sent',
  '(?:x-)?timestamp|(?:x-)?(?:\\w+-)?(?:request|access|b?api|auth|signature)-timestamp',
  'amz-sdk-.*|x-amz-content-sha256|x-amz-security-token|.*retry-(?:count|attempt|num)',
  'traceparent|tracestate|baggage|b3|x-b3-.*|sentry-trace|x-datadog-.*|newrelic|x-cloud-trace-context',
  'grpc-trace-bin|ot-tracer-.*|x-ot-span-context|request-context',
  '(?:x[-_])?(?:(?:amzn?|ms|goog|github|vcap|uber|opc)-)?(?:client-|correlation-)?(?:request|req|correlation|trace|span|invocation)[-_]?id',
  'x-amz-(?:checksum-(?:crc.*|sha.*|mode)|sdk-checksum-algorithm|trailer)|kubectl-(?:session|command)|audit-id',
  'sec-.*|dnt|referer|upgrade-insecure-requests',
);

/** Headers that are noise only with the values that clients send by themselves. `Priority: urgent` is the agent's. */
export const NOISE_HEADER_VALUES = new Map([
  ['priority', /^(?:\s*(?:u=[0-7]|i(?:=\?[01])?)\s*(?:,|$))+$/],
  ['cache-control', /^(?:\s*(?:no-cache|no-store|must-revalidate|max-age=0)\s*(?:,|$))+$/i],
]);

/** Response headers that change with every answer. They are kept, but away from what a reviewer reads. */
export const CHANGING_ANSWER_HEADER = oneOf(
  'date|age|expires|server-timing|cf-ray|via|x-cache.*|x-served-by|x-timer|x-runtime|x-amz-(?:id-2|cf-.*)',
  '.*rate-?limit.*|.*-(?:response|processing|service)-(?:time|ms)|traceparent|report-to',
  '(?:.*[-_])?(?:request|req|correlation|trace|span|invocation)[-_]?id',
);

/** Cookies of load balancers, bot filters and analytics. They say nothing about who is asking. */
export const INFRASTRUCTURE_COOKIE = oneOf(
  '__cf.*|_cfuvid|cf_clearance|AWS[AE]LB.*|ARRAffinity.*|BIGipServer.*|GCLB|incap_ses_.*|visid_incap_.*',
  'ak_bmsc|bm_s[vz]|_abck|_ga.*|_gid|_fbp',
);

/** A take keeps these to read the request by, and they are not in its key. */
export const BODY_FRAMING_HEADER = oneOf('x-amz-decoded-content-length');

/** AWS names every operation by a verb, and these change nothing. */
export const AWS_READ =
  /^(?:Batch|Transact|Admin)?(?:Get|List|Describe|Query|Scan|Search|Lookup|Head|Select|Filter)(?![a-z])/;

/** What an API answers when a signature does not cover the request that it got. */
export const SIGNATURE_REFUSED =
  /SignatureDoesNotMatch|InvalidSignatureException|request signature we calculated/;

/** A POST whose path has one of these endings. */
function posted(name: string, effect: Effect, endings: string[], also?: Convention['applies']): Convention {
  return {
    name,
    effect,
    path: new RegExp(`(?:${endings.join('|')})$`),
    applies: (call) => call.method === 'POST' && (also?.(call) ?? true),
  };
}

const PROMETHEUS_FIELD =
  /^(?:query|time|start|end|step|timeout|limit|match\[\]|lookback_delta|stats|direction|since)$/;
const SQL_CHANGE = /^\s*(?:insert|update|delete|drop|create|alter|truncate|merge|replace|with|call)\s/i;

/** Other APIs have these paths too, and may create a label or run SQL there. */
function isPrometheusForm({ format, fields }: ConventionInput): boolean {
  return (
    (format === 'form' || format === 'none') &&
    Object.keys(fields).every((name) => PROMETHEUS_FIELD.test(name)) &&
    !SQL_CHANGE.test(String(valueAt(fields, 'query')))
  );
}

const CODEX_NOISE: CodexNoise = {
  itemFields: oneOf('internal_chat_message_metadata_passthrough'),
  ownItems: oneOf('user|developer|system|\\w+_output'),
  folder: /^<environment_context>\s*<cwd>([^<]{2,})<\/cwd>/,
  texts: [
    { within: /^<environment_context>/, part: /<(shell|current_date|timezone)>[^<]*<\/\1>/g },
    // The environment's context has these too, without the temporary folder's path.
    { within: /^<permissions instructions>/, part: /^ ?The writable roots? (?:is|are) .*/m },
    // The skills that come with Codex are in its home.
    { within: /^<skills_instructions>/, part: /[^`\s]+(?=\/skills\/\.system\b)/g },
    // These lines head a command's output. A patch that is applied through the shell has two such heads.
    {
      within: /^(?:Chunk ID|Exit code|Wall time): /,
      part: /(?=Chunk ID|Wall time|Original token count)(?<=^(?:(?:Chunk ID|Wall time|Process|Original token count|(?:Output:\n)?Exit code)[: ].*\n){0,8}).*/g,
    },
    // A script has such a head too, and may print a command's whole result.
    { within: /^Script (?:completed|failed)\n/, part: /(?<=^.*\n)Wall time .*/ },
    { within: /\{"chunk_id":"/, part: /"(?:chunk_id|wall_time_seconds|original_token_count)":[^,]*,/g },
  ],
};

/** Every one that applies to a request counts. Of their effects, the first does. */
export const CONVENTIONS: readonly Convention[] = [
  {
    name: "AWS's operations",
    applies: ({ protocol }) => protocol === 'aws',
    // The SDKs make these up. Whether one is used again still counts, as for any idempotency key.
    noise: oneOf('ClientToken|ClientRequestToken'),
  },
  {
    name: "AWS's and Google's presigned URLs",
    applies: ({ fields }) =>
      fields['X-Amz-Signature'] !== undefined || fields['X-Goog-Signature'] !== undefined,
    noise: oneOf(
      'X-(?:Amz|Goog)-(?:Algorithm|Date|Expires|SignedHeaders|Signature|Content-Sha256|Security-Token)',
      'x-amz-(?:checksum-(?:crc.*|sha.*|mode)|sdk-checksum-algorithm)',
    ),
  },
  {
    name: "AWS's older signatures",
    applies: ({ fields }) => fields.AWSAccessKeyId !== undefined,
    noise: oneOf('Expires|Timestamp|Signature|x-amz-security-token'),
  },
  {
    name: "S3's uploads in parts, whose path ends in the object's own name",
    applies: ({ method, fields }) =>
      method === 'POST' && (fields.uploads !== undefined || fields.uploadId !== undefined),
    effect: 'write',
  },
  {
    name: 'OAuth 1',
    applies: ({ fields }) => fields.oauth_signature !== undefined,
    noise: oneOf('oauth_(?:nonce|timestamp|signature|body_hash)'),
  },
  {
    name: 'Kubernetes, whose clients pick a random time for a watch',
    path: /\/(?:api\/v1|apis\/[^/]+\/v\w+)\//,
    applies: ({ method, fields }) => method === 'GET' && fields.watch !== undefined,
    noise: oneOf('timeout|timeoutSeconds'),
  },
  {
    name: "Kubernetes' questions about access",
    path: /\.k8s\.io\/.*\/(?:\w*subject\w*|token)reviews$/,
    applies: ({ method }) => method === 'POST',
    effect: 'read',
    readsWith201: true,
  },
  {
    name: 'Requests to a model',
    applies: ({ kind }) => kind === 'model',
    noise: oneOf('metadata|client_metadata|requestMetadata|prompt_cache_key'),
    evenBody: withNumberedCallIds,
  },
  {
    name: "Codex's requests to a model",
    applies: ({ kind, fields }) =>
      kind === 'model' && valueAt(fields, 'client_metadata', 'x-codex-installation-id') !== undefined,
    noiseHeaders: oneOf('(?:session|thread)[-_]id|x-codex-(?:\\w+-)*(?:id|turn-metadata|turn-state)'),
    evenBody: (body) => withoutCodexNoise(body, CODEX_NOISE),
    ownValuesIn: (body) => ({ cwd: codexFolder(body, CODEX_NOISE) }),
  },
  { ...posted("git's fetch", 'read', ['/git-upload-pack']), evenBody: withoutGitClient },
  posted(
    'Prometheus and Loki',
    'read',
    ['/api/v1/(?:query(?:_range|_exemplars)?|series|labels|(?:format|parse)_query)'],
    isPrometheusForm,
  ),
  posted("Slack's uploads", 'write', ['/files\\.getUploadURLExternal']),
  posted('Slack, and APIs in its style', 'read', [
    '/[\\w.]+\\.(?:history|info|replies|members|identity)',
    '/(?:auth\\.test|api\\.test|users\\.conversations|search\\.(?:all|files|messages))',
  ]),
  posted('Elasticsearch and OpenSearch', 'read', [
    '/_(?:m?search(?:/template)?|count|mget|field_caps|analyze|m?termvectors|terms_enum|validate/query)',
    '/_(?:explain|termvectors)/[^/]+',
  ]),
  posted('Meilisearch and Algolia', 'read', ['/indexes/[^/]+/(?:similar|query|queries)']),
  posted('Qdrant', 'read', ['/collections/[^/]+/points/(?:query|scroll|count|recommend)(?:/batch|/groups)?']),
  posted('etcd', 'read', [
    '/v3(?:alpha|beta)?/(?:kv/range|(?:kv/)?lease/(?:timetolive|leases)|maintenance/status)',
  ]),
  posted('Notion', 'read', ['/v1/(?:databases|data_sources)/[\\da-f-]{32,36}/query']),
  posted('Firestore and Datastore', 'read', [':run(?:Aggregation)?Query']),
];
