import * as z from 'zod';
import { caseFileSchema } from './config/case.js';
import { otherForms } from './config/fields.js';
import { configSchema } from './config/project.js';
import { rubricSchema } from './config/rubric.js';
import { trajectoryEntrySchema } from './trajectory/entry.js';

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** The draft that every YAML and JSON editor reads. */
const TARGET = 'draft-7';

/** zod describes only a value's plainest form, and an editor would mark the others as errors. */
function admitOtherForms(schema: z.core.$ZodType, json: JsonSchema): void {
  if (schema instanceof z.ZodString && schema.def.coerce) {
    Object.assign(json, { type: ['string', 'number', 'boolean'] });
  }
  const forms = schema instanceof z.ZodPipe ? otherForms.get(schema.in) : undefined;
  if (!forms) return;
  const { description, ...plainest } = json;
  for (const key of Object.keys(plainest)) delete json[key];
  const others = forms().map((form) => ({ ...asWritten(form), $schema: undefined }));
  json.anyOf = [plainest, ...others];
}

function asWritten(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, {
    target: TARGET,
    io: 'input',
    override: ({ zodSchema, jsonSchema }) => admitOtherForms(zodSchema, jsonSchema),
  });
}

/** By the name of the file in schemas/. The build writes them; no command loads this module. */
export function publishedSchemas(): Record<string, JsonSchema> {
  return {
    config: { title: 'Toolreel configuration', ...asWritten(configSchema) },
    case: { title: 'Toolreel case', ...asWritten(caseFileSchema) },
    rubric: { title: 'Toolreel rubric', ...asWritten(rubricSchema) },
    trajectory: {
      title: 'One line of a Toolreel trajectory',
      ...z.toJSONSchema(trajectoryEntrySchema, { target: TARGET }),
    },
  };
}
