import * as z from 'zod';
import { flag, listOf, orEmpty, regularExpression, section, word } from './fields.js';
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

export const upstreamKind = word(['http', 'mcp', 'model']);
export type UpstreamKind = z.infer<typeof upstreamKind>;

export const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable');
const port = z.int().min(0).max(65535);

const upstreamSchema = section({
  kind: upstreamKind.optional(),
  url: upstreamUrl.optional(),
  command: z.array(z.coerce.string()).min(1).optional(),
  env: variableName.optional(),
  port: port.optional(),
  manifest: z.string().optional(),
  /** A PEM file with the private CA that signed the upstream's certificate. */
  ca: z.string().optional(),
  replay: word(['live', 'recorded']).optional(),
  readOnly: flag.optional(),
  ignore: listOf(z.string()).optional(),
}).superRefine((upstream, context) => {
  const refuse = (key: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [key], message });
  if (upstream.url && upstream.command) refuse('command', 'give url or command, not both');
  if (upstream.command && (upstream.kind ?? 'mcp') !== 'mcp')
    refuse('command', 'only an MCP upstream has a command');
  if (upstream.replay === 'live' && upstream.kind !== 'model') {
    refuse('replay', 'only an upstream of kind model can be live in replay');
  }
});
export type UpstreamConfig = z.infer<typeof upstreamSchema>;

export const normalizerSchema = word(['trim', 'casefold', 'whitespace', 'sort']);
export type Normalizer = z.infer<typeof normalizerSchema>;

const toolSchema = section({
  upstream: z.string().optional(),
  http: z
    .string()
    .regex(/^\s*[A-Za-z-]+\s+\/\S*\s*$/, 'expected a method and a path, such as "GET /v1/orders/{order_id}"')
    .refine((binding) => !binding.includes('?'), 'a binding has no query: pick by arguments with "when"')
    .optional(),
  when: patternSchema.optional(),
  readOnly: flag.optional(),
  touches: listOf(z.string()).optional(),
  scope: listOf(z.string())
    .refine((names) => names.length <= 6, 'a scope has at most 6 arguments')
    .optional(),
  ignore: listOf(z.string()).optional(),
  normalize: z.record(z.string(), listOf(normalizerSchema)).optional(),
  price: z.number().min(0).optional(),
});
export type ToolConfig = z.infer<typeof toolSchema>;

const names = listOf(z.string()).default([]);
export const redactSchema = section({
  headers: names,
  fields: names,
  patterns: listOf(regularExpression).default([]),
  env: listOf(variableName).default([]),
  except: names,
});
export type RedactConfig = z.infer<typeof redactSchema>;

/** The keys of toolreel.yaml that the proxy reads. */
export const proxyShape = {
  manifest: z.string().optional(),
  recordings: z.string().default('recordings'),
  upstreams: orEmpty(
    z.record(
      upstreamName,
      z.preprocess((value) => (typeof value === 'string' ? { url: value } : value), upstreamSchema),
    ),
  ),
  tools: orEmpty(z.record(z.string(), orEmpty(toolSchema))),
  ignore: names,
  policy: listOf(policyRuleSchema).default([]),
  redact: orEmpty(redactSchema),
  drop: names,
  host: z.string().optional(),
  port: port.optional(),
  intercept: flag.optional(),
  timing: word(['instant', 'recorded']).optional(),
  limits: orEmpty(
    section({
      bodyMb: z.number().positive().max(256).default(64),
      journalMb: z.number().positive().default(512),
      upstreamSeconds: z.number().positive().max(86_400).default(600),
    }),
  ),
};
