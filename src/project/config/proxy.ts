import * as z from 'zod';
import { alsoWritten, flag, listOf, orEmpty, regularExpression, section, word } from './fields.js';
import { patternSchema, policyRuleSchema } from './rules.js';

export const upstreamName = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]*$/, 'an upstream name has letters, digits, "_", "." and "-"');

export const upstreamUrl = z.string().superRefine((text, context) => {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    context.addIssue({ code: 'custom', message: 'expected a URL that starts with http:// or https://' });
  } else if (url.username || url.password || url.search) {
    context.addIssue({
      code: 'custom',
      message: 'a base URL has no user, password or query: the agent sends those',
    });
  }
});

export const upstreamKind = word(['http', 'mcp', 'model', 'command', 'function']);
export type UpstreamKind = z.infer<typeof upstreamKind>;

/** What an upstream with a `command` speaks. */
export const KIND_OF_COMMAND: UpstreamKind = 'mcp';

/** A recording never holds a command, so such an upstream replays with neither that nor a URL. */
export function mayLackUrl(kind: UpstreamKind): boolean {
  return kind === KIND_OF_COMMAND;
}

/** Functions and commands run in the agent's own process, so they have no URL and no listener. */
export function runsInAgent(kind: UpstreamKind | undefined): boolean {
  return kind === 'command' || kind === 'function';
}

export const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable');
const port = z.int().min(0).max(65535);

const upstreamSchema = section({
  kind: upstreamKind
    .optional()
    .describe(
      'What the upstream is: http (the default), mcp, model, or a command of this name on the PATH. The upstream "functions" is of kind function.',
    ),
  url: upstreamUrl.optional().describe("The API's base URL."),
  command: z
    .array(z.coerce.string())
    .min(1)
    .optional()
    .describe('The program and arguments of an MCP server that speaks over stdio.'),
  env: variableName.optional().describe("The variable from which the agent reads this API's base URL."),
  port: port.optional().describe("The port of this upstream's listener, when Toolreel serves."),
  manifest: z.string().optional().describe("This upstream's own tool definitions."),
  ca: z
    .string()
    .optional()
    .describe("A PEM file with the private CA that signed the upstream's certificate."),
  replay: word(['live', 'recorded'])
    .optional()
    .describe(
      "Whether a model upstream stays live in replay (the default), or is answered from the recording. A command or an MCP server that is live runs in the copy of a case's workspace.",
    ),
  inference: listOf(z.string().regex(/^\/[^\s?]*$/, 'must be a path, such as /ask'))
    .optional()
    .describe(
      "Paths on which a POST only runs a model, beside those of the known APIs. For a model's upstream.",
    ),
  readOnly: flag.optional().describe('Take every call to this upstream for a read.'),
  sandbox: flag
    .optional()
    .describe("It holds no real data, and a case's setup resets it: explore may send it writes."),
  isolated: flag
    .optional()
    .describe('Its writes change no other upstream, and no write elsewhere changes it.'),
  volatile: listOf(z.string())
    .optional()
    .describe('Fields of answers that may differ between takes, on this upstream.'),
  ignore: listOf(z.string())
    .optional()
    .describe('Arguments and headers that do not count in matching, on this upstream.'),
}).superRefine((upstream, context) => {
  const refuse = (key: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [key], message });
  if (upstream.url && upstream.command) refuse('command', 'give url or command, not both');
  if (upstream.command && (upstream.kind ?? 'mcp') !== 'mcp')
    refuse('command', 'only an MCP upstream has a command');
  if (upstream.inference && upstream.kind !== 'model')
    refuse('inference', 'only an upstream of kind model has inference');
  if (upstream.url && runsInAgent(upstream.kind)) refuse('url', `a ${upstream.kind} has no url`);
  if (
    upstream.replay === 'live' &&
    upstream.kind !== 'model' &&
    upstream.kind !== 'command' &&
    !upstream.command
  ) {
    refuse(
      'replay',
      'only an upstream of kind model can be live in replay, or a program that works on a workspace',
    );
  }
});
export type UpstreamConfig = z.infer<typeof upstreamSchema>;

export const normalizerSchema = word(['trim', 'casefold', 'whitespace', 'sort', 'age']);
export type Normalizer = z.infer<typeof normalizerSchema>;

const toolSchema = section({
  upstream: z.string().optional().describe('The upstream that serves this tool.'),
  http: z
    .string()
    .regex(/^\s*[A-Za-z-]+\s+\/\S*\s*$/, 'expected a method and a path, such as "GET /v1/orders/{order_id}"')
    .refine((binding) => !binding.includes('?'), 'a binding has no query: pick by arguments with "when"')
    .optional()
    .describe('The method and path, such as "GET /v1/orders/{order_id}".'),
  when: patternSchema
    .optional()
    .describe(
      'A pattern on args, and under "headers" on headers, for an API that serves several tools from one URL.',
    ),
  readOnly: flag.optional().describe('Whether the tool is a read, which changes no later answer.'),
  touches: listOf(z.string()).optional().describe('The only tools whose answers this write can change.'),
  scope: listOf(z.string())
    .refine((names) => names.length <= 6, 'a scope has at most 6 arguments')
    .optional()
    .describe('Arguments that name what this write changes; calls with other values are not touched.'),
  ignore: listOf(z.string())
    .optional()
    .describe('Arguments and headers that do not count in matching this tool.'),
  normalize: z
    .record(z.string(), listOf(normalizerSchema))
    .optional()
    .describe('For each argument, what is evened out before matching.'),
  similar: listOf(z.string())
    .optional()
    .describe(
      'Arguments of a read whose wording may differ: the nearest recorded one answers, and is marked approximate.',
    ),
  volatile: listOf(z.string())
    .optional()
    .describe("Fields of this tool's answers that may differ between takes."),
  price: z.number().min(0).optional().describe('Credits for one call.'),
});
export type ToolConfig = z.infer<typeof toolSchema>;

const perMillion = z.number().min(0);
const modelPriceSchema = section({
  input: perMillion.describe('USD for a million input tokens.'),
  output: perMillion.describe('USD for a million output tokens, reasoning included.'),
  cachedInput: perMillion
    .optional()
    .describe('USD for a million input tokens read from the cache; `input` by default.'),
});
export type ModelPrice = z.infer<typeof modelPriceSchema>;
export type ModelPrices = Record<string, ModelPrice>;

const names = listOf(z.string()).default([]);
export const redactSchema = section({
  headers: names.describe('More headers whose values are secret.'),
  fields: names.describe('More query and body fields whose values are secret.'),
  patterns: listOf(regularExpression).default([]).describe('Regular expressions for secret values.'),
  env: listOf(variableName).default([]).describe('Environment variables whose values are secret.'),
  except: names.describe('Headers and fields that look like credentials, but are none.'),
});
export type RedactConfig = z.infer<typeof redactSchema>;

/** The keys of toolreel.yaml that the proxy reads. */
export const proxyShape = {
  manifest: z
    .string()
    .optional()
    .describe(
      'The tool definitions that recordings are pinned to: MCP, OpenAI, Anthropic, OpenAPI 3 or Swagger 2.',
    ),
  recordings: z.string().default('recordings').describe('The folder of recordings.'),
  upstreams: orEmpty(
    z.record(
      upstreamName,
      alsoWritten(
        upstreamSchema,
        () => [upstreamUrl],
        (value) => (typeof value === 'string' ? { url: value } : value),
      ),
    ),
  ).describe('The APIs that the agent calls, by name.'),
  tools: orEmpty(z.record(z.string(), orEmpty(toolSchema))).describe(
    'How each tool is recognised, matched and priced, by name.',
  ),
  modelPrices: z
    .record(z.string(), modelPriceSchema)
    .optional()
    .describe('Your own price for each model, by name. It outranks the list price.'),
  ignore: names.describe('Arguments and headers that do not count in matching, on any upstream.'),
  volatile: names.describe('Fields of answers that may differ between takes, on any upstream.'),
  policy: listOf(policyRuleSchema)
    .default([])
    .describe('Which calls may go ahead. The first match wins; the default is allow.'),
  redact: orEmpty(redactSchema).describe('Secrets beyond those that Toolreel recognises by itself.'),
  drop: names.describe(
    'Hosts, such as telemetry, whose calls the forward proxy answers itself and never records.',
  ),
  host: z.string().optional().describe('The address to bind; 127.0.0.1 by default.'),
  port: port.optional().describe("The first upstream's port when Toolreel serves; 8700 by default."),
  intercept: flag
    .optional()
    .describe('Also be a forward proxy, for agents whose URLs are hard-coded or signed.'),
  allowLoopback: flag
    .optional()
    .describe('With `intercept`, replay even while an upstream on this machine is running.'),
  timing: word(['instant', 'recorded'])
    .optional()
    .describe('Whether replay answers at once (the default), or at the recorded pace.'),
  limits: orEmpty(
    section({
      bodyMb: z.number().positive().max(256).default(64).describe('The largest request or answer, in MiB.'),
      journalMb: z
        .number()
        .positive()
        .default(512)
        .describe('The size in MiB past which the journal drops its oldest closed sessions.'),
      upstreamSeconds: z
        .number()
        .positive()
        .max(86_400)
        .default(600)
        .describe('How long a live API may stay silent.'),
    }),
  ).describe('Limits on size and time.'),
};
