// The config file's format, version 1. Users store these files: add to it, but never change what a key means.
import * as z from "zod";
import { LIMITS, type Limits } from "../limits.ts";
import { OPEN_PARTS } from "../open-tools.ts";

const text = z.string().regex(/\S/, "must not be empty");
const count = z.int().min(0);
const typeName = z.enum(["string", "integer", "number", "boolean", "array", "object", "null"]);
const scopes = z
  .array(z.string().regex(/^[!#-[\]-~]+$/, "must be a scope without spaces or quotes"))
  .describe("A caller needs all of these to see or use it.")
  .optional();

// Only the keywords that we know, so that a misspelt one cannot leave a value unchecked.
const keywords = {
  type: z.union([typeName, z.array(typeName)], `must be one of ${typeName.options.join(", ")}, or a list of them`),
  title: text,
  description: text,
  default: z.unknown(),
  examples: z.array(z.unknown()),
  deprecated: z.boolean(),
  enum: z.array(z.unknown()).min(1),
  const: z.unknown(),
  minimum: z.number(),
  maximum: z.number(),
  exclusiveMinimum: z.number(),
  exclusiveMaximum: z.number(),
  multipleOf: z.number().positive(),
  minLength: count,
  maxLength: count,
  pattern: z.string().check((context) => {
    try {
      new RegExp(context.value, "u");
    } catch (error) {
      context.issues.push({ code: "custom", input: context.value, message: (error as Error).message });
    }
  }),
  format: z.enum(["date", "time", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "uri", "uuid"]),
  minItems: count,
  maxItems: count,
  uniqueItems: z.boolean(),
  required: z.array(
    z.string(),
    "must list an object's properties. To let a parameter be left out, write optional: true",
  ),
};
const inner: z.ZodType<unknown> = z.lazy(() => valueSchema);
const valueSchema = z
  .strictObject({
    ...keywords,
    items: inner,
    properties: z.record(z.string(), inner),
    additionalProperties: z.union([z.boolean(), inner]),
    anyOf: z.array(inner).min(1),
    oneOf: z.array(inner).min(1),
    allOf: z.array(inner).min(1),
    not: inner,
  })
  .partial();

const argument = valueSchema.extend({ optional: z.boolean().describe("It may be left out.").optional() });
const parameter = argument.extend({
  from: z
    .string()
    .regex(/^caller\.(id|claims\..+)$/, "must be caller.id or caller.claims.NAME")
    .describe("Binds caller.id or caller.claims.NAME. The model can neither see nor set it.")
    .optional(),
});
const valueName = z.string().regex(/^[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*$/, "must be letters, digits and _");
const entryName = z.string().regex(/^[\w.-]{1,128}$/, "must be 1 to 128 ASCII letters, digits, _, - and .");

const description = text.describe("When to use it, and when not.");
const common = { title: text.describe("A name for people.").optional(), description: description.optional(), scopes };
const query = {
  parameters: z.record(valueName, parameter).describe("A JSON Schema for each :name in the SQL.").optional(),
  sql: text.describe("One statement, which only reads unless the tool has write: true."),
  limit: z
    .int()
    .min(1)
    .describe("The most rows returned, or changed by a write. Defaults to limits.maxRows.")
    .optional(),
};

const tool = z.strictObject({
  ...common,
  description,
  ...query,
  write: z
    .boolean()
    .describe("The SQL is one INSERT, UPDATE or DELETE, which runs after a person's yes. Its limit defaults to 100.")
    .optional(),
});
const resource = z.strictObject({
  ...common,
  name: text.describe("A name for programs. Defaults to the URI.").optional(),
  ...query,
});
const prompt = z.strictObject({
  ...common,
  arguments: z.record(valueName, argument).describe("A JSON Schema for each {{name}} in the text.").optional(),
  text: text.describe("The message, with {{name}} for each argument."),
});

const LIMIT_DESCRIPTIONS: Record<keyof Limits, string> = {
  timeoutSeconds: "How long a query may run. Its wait for a process, and any copying, may each take as long again.",
  maxRows: "The most rows in a result.",
  maxCellBytes: "The longest text, or hex of a BLOB, in a result. A longer one is cut.",
  maxResultBytes: "The most bytes in a result's JSON, which is sent twice: as text and as structured content.",
  maxMemoryMb: "The resident memory at which a query's process is ended.",
  maxExportMb: "The largest file that export_query writes.",
  processes: "How many queries run at once. One more process lets quick queries past them.",
  queue: "How many queries may wait for a process.",
};
const limits = Object.fromEntries(
  Object.entries(LIMITS).map(([name, { initial, min, max }]) => [
    name,
    (name === "timeoutSeconds" ? z.number() : z.int())
      .min(min)
      .max(max)
      .meta({ default: initial, description: LIMIT_DESCRIPTIONS[name as keyof Limits] }),
  ]),
) as Record<keyof Limits, z.ZodNumber>;

export const configSchema = z
  .strictObject({
    $schema: z.string(),
    version: z
      .literal(1, "must be 1, without quotes: this release of barewire reads no other version")
      .describe("The format's version: 1, which is also the default."),
    database: z
      .union([text, z.array(text).min(1)], "must be a file, or a list of files")
      .describe(
        "The SQLite file or files, relative to this file, or :demo: for the built-in shop. Required unless the command names one.",
      ),
    hide: z
      .array(text, "must be a list")
      .describe("Tables and columns to keep from open SQL, along with their notes, as table or table.column."),
    extensions: z.array(text, "must be a list").describe("SQLite extensions to load, relative to this file."),
    exportDir: text.describe("The folder in which export_query writes, relative to this file."),
    allowLocks: z
      .boolean()
      .describe("Lock a file that is in use instead of copying it. Its owner's writes may then fail."),
    name: text.describe("The name that the server gives clients."),
    instructions: text.describe("Advice for the model on using this server."),
    open: z
      .union(
        [
          z.boolean(),
          z.strictObject({ only: z.array(z.enum(OPEN_PARTS)).describe("Offer only these.").optional(), scopes }),
        ],
        "must be true, false, or a mapping with only and scopes",
      )
      .describe("The open tools and the schema resources. Off by default once tools or resources are declared."),
    limits: z.strictObject(limits).partial().describe("Bounds on each query's time, memory and result."),
    notes: z
      .record(z.string(), z.strictObject({ description: text, columns: z.record(z.string(), text) }).partial())
      .describe("What tables and columns mean, by table name."),
    tools: z.record(entryName, tool).describe("Fixed statements that the model can call, by name."),
    resources: z
      .record(z.string(), resource)
      .describe("Fixed queries that a client can read, by URI or by a URI template such as orders://{order_id}."),
    prompts: z.record(entryName, prompt).describe("Messages that the user can pick, by name."),
  })
  .partial()
  .meta({ title: "barewire sqlite config" });

export type Config = z.infer<typeof configSchema>;
export type Parameter = z.infer<typeof parameter>;
export type DeclaredTool = z.infer<typeof tool>;
export type DeclaredQuery = Pick<DeclaredTool, keyof typeof query | "write">;

/** For editors. */
export function configJsonSchema(): Record<string, unknown> {
  return z.toJSONSchema(configSchema, { target: "draft-7", io: "input" });
}
