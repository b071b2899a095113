import * as z from 'zod';
import { jsonObject } from '../config/fields.js';

export const toolDefinitionSchema = z.object({
  name: z.string(),
  description: z.string(),
  /** One JSON Schema for all of the tool's args. */
  inputSchema: jsonObject,
  outputSchema: jsonObject.optional(),
  /** From OpenAPI, as "GET /orders/{id}", without the server's base path. Outside the hash. */
  http: z.string().optional(),
  /** From OpenAPI: the path parameters that may hold slashes. Outside the hash. */
  multiSegment: z.array(z.string()).optional(),
  /** From OpenAPI: where a request is not JSON after a POST, PUT or PATCH, and a plain query otherwise. Outside the hash. */
  sentAs: z
    .object({
      /** The args that are in the query, although the method has a body. */
      query: z.array(z.string()).optional(),
      /** By argument: what joins the items of its list. */
      separators: z.record(z.string(), z.string()).optional(),
      body: z.enum(['json', 'form']).optional(),
    })
    .optional(),
  /** From MCP's annotations. Outside the hash. */
  readOnly: z.boolean().optional(),
});
export type ToolDefinition = z.infer<typeof toolDefinitionSchema>;

export const manifestSchema = z.object({
  hash: z.string(),
  /** Sorted by name. */
  tools: z.array(toolDefinitionSchema),
  /** Schemas that several tools may point at, as `#/$defs/<name>`. Part of the hash. */
  definitions: jsonObject.optional(),
  /** The path parts of an OpenAPI file's servers, such as "/v1". Outside the hash. */
  basePaths: z.array(z.string()).optional(),
});
export type Manifest = z.infer<typeof manifestSchema>;
