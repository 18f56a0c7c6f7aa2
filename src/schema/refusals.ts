// What real clients refuse in a tool's schema, though the protocol allows it. Servers never load this file: it is the
// one list behind docs/reference/schemas.md, the advice of `barewire check`, and the tests of portable.ts.
import { isObject } from "../protocol/json.ts";
import type { JsonObject } from "../protocol/types.ts";

export interface Refusal {
  id: string;
  /** What is refused. */
  summary: string;
  /** Who refuses it. */
  client: string;
  source: string;
  /** What to publish in its place. */
  advice: string;
  /** A model's API sees only the input schema. An output schema is read by the client's validator. */
  side: "input" | "output";
  /** Set if it has no other spelling, so that barewire publishes it as written and only the author can avoid it. */
  isLeftToAuthor?: true;
  /** Looks at one subschema alone, and not into those inside it. */
  refuses(schema: JsonObject, place: { isRoot: boolean }): boolean;
}

const ANTHROPIC_STRICT = "https://platform.claude.com/docs/en/build-with-claude/structured-outputs/schema-rules";
const GEMINI_SCHEMA = "https://cloud.google.com/vertex-ai/docs/reference/rest/v1/Schema";
const COPILOT_SOURCE =
  "https://github.com/microsoft/vscode-copilot-chat/blob/main/src/extension/tools/common/toolSchemaNormalizer.ts";

const hasAny =
  (keywords: string) =>
  (schema: JsonObject): boolean =>
    keywords.split(" ").some((keyword) => keyword in schema);
const hasType = (schema: JsonObject, type: string): boolean => [schema.type].flat().includes(type);
const namesIn = (properties: unknown): string[] => (isObject(properties) ? Object.keys(properties) : []);

/** A regular expression without its escaped backslashes and brackets, which could be taken for syntax. */
const syntaxOf = (pattern: unknown): string => (typeof pattern === "string" ? pattern.replace(/\\[\\(]/g, "x") : "");

function compilesAsUnicode(pattern: string): boolean {
  try {
    return new RegExp(pattern, "u").unicode;
  } catch {
    return false;
  }
}

export const refusals: readonly Refusal[] = [
  {
    id: "root-union",
    summary: "`anyOf`, `oneOf` or `allOf` at the root",
    client: "Anthropic",
    source: "https://github.com/anthropics/claude-code/issues/40075",
    advice: "One object with the properties of every branch",
    side: "input",
    refuses: (schema, { isRoot }) => isRoot && hasAny("anyOf oneOf allOf")(schema),
  },
  {
    id: "no-properties",
    summary: "An object at the root without `properties`",
    client: "OpenAI, Copilot CLI",
    source: "https://github.com/github/copilot-cli/issues/2223",
    advice: "`properties: {}`",
    side: "input",
    refuses: (schema, { isRoot }) => isRoot && !isObject(schema.properties),
  },
  {
    id: "no-items",
    summary: "An array without `items`",
    client: "Copilot in VS Code",
    source: COPILOT_SOURCE,
    advice: "`items: {}`",
    side: "input",
    refuses: (schema) => hasType(schema, "array") && !schema.items,
  },
  {
    id: "dialect",
    summary: "`$schema`, whichever dialect it names",
    client: "Gemini, and some versions of VS Code and Claude Code",
    source: "https://github.com/metoro-io/mcp-golang/issues/119",
    advice: "No `$schema`",
    side: "input",
    refuses: hasAny("$schema"),
  },
  {
    id: "tuple",
    summary: "`prefixItems` beside an `items` that draft-07 would apply to every position",
    client: "Cursor, the official TypeScript client 1.x",
    source: "https://github.com/ScriptedAlchemy/agent-bundle/issues/563",
    advice: "`items` that allows each position's type, with `minItems` and `maxItems`",
    side: "output",
    refuses: ({ prefixItems, items }) => prefixItems !== undefined && (items === false || namesIn(items).length > 0),
  },
  {
    id: "items-list",
    summary: "A list in `items`, as draft-07 writes a tuple",
    client: "Anthropic, OpenAI",
    source: COPILOT_SOURCE,
    advice: "`items` that allows each position's type, with `minItems` and `maxItems`",
    side: "input",
    refuses: ({ items }) => Array.isArray(items),
  },
  {
    id: "type-list",
    summary: "A list in `type`",
    client: "Cursor, Gemini",
    source: "https://github.com/cursor/cursor/issues/3778",
    advice: "`anyOf`, with one type in each branch",
    side: "input",
    refuses: ({ type }) => Array.isArray(type),
  },
  {
    id: "exclusive-bound",
    summary: "`exclusiveMinimum` and `exclusiveMaximum`",
    client: "Gemini",
    source: "https://github.com/modelcontextprotocol/servers/issues/1624",
    advice: "`minimum` and `maximum`",
    side: "input",
    refuses: hasAny("exclusiveMinimum exclusiveMaximum"),
  },
  {
    id: "const",
    summary: "`const`",
    client: "Gemini",
    source: GEMINI_SCHEMA,
    advice: "An `enum` of one",
    side: "input",
    refuses: hasAny("const"),
  },
  {
    id: "enum-not-text",
    summary: "An `enum` with a value that is not a string",
    client: "Gemini",
    source: "https://github.com/google-gemini/gemini-cli/issues/4415",
    advice: "The values in the description",
    side: "input",
    refuses: (schema) => Array.isArray(schema.enum) && schema.enum.some((choice) => typeof choice !== "string"),
  },
  {
    id: "one-of",
    summary: "`oneOf`, or `anyOf` beside a `type`",
    client: "Anthropic in strict mode",
    source: ANTHROPIC_STRICT,
    advice: "`anyOf` alone",
    side: "input",
    refuses: (schema, { isRoot }) => !isRoot && ("oneOf" in schema || ("anyOf" in schema && "type" in schema)),
  },
  {
    id: "composition",
    summary: "`allOf`, `not`, `if`, `then`, `else`, `dependentRequired` and `dependentSchemas`",
    client: "OpenAI in strict mode, Gemini",
    source: "https://developers.openai.com/api/docs/guides/structured-outputs",
    advice: "One merged object, or the rule in the description",
    side: "input",
    refuses: hasAny("allOf not if then else dependentRequired dependentSchemas"),
  },
  {
    id: "unknown-keyword",
    summary:
      "`prefixItems`, `propertyNames`, `patternProperties`, `multipleOf`, `uniqueItems`, `contains`, `contentEncoding`, `examples`, `readOnly` and `deprecated`",
    client: "Gemini",
    source: GEMINI_SCHEMA,
    advice: "The rule in the description",
    side: "input",
    refuses: hasAny(
      "prefixItems propertyNames patternProperties multipleOf uniqueItems contains contentEncoding examples readOnly deprecated",
    ),
  },
  {
    id: "format",
    summary: "A string's `format` other than `date-time`",
    client: "Gemini, and OpenAI in strict mode for `uri` and others",
    source: "https://firebase.google.com/docs/reference/js/ai.schemashared",
    advice: "The format in the description",
    side: "input",
    refuses: (schema) => hasType(schema, "string") && "format" in schema && schema.format !== "date-time",
  },
  {
    id: "pattern-lookaround",
    summary: "A `pattern` with lookaround, a back reference or a word boundary",
    client: "OpenAI, Anthropic in strict mode",
    source: "https://github.com/SmartBear/smartbear-mcp/issues/491",
    advice: "The pattern in the description",
    side: "input",
    refuses: ({ pattern }) => /\(\?<?[=!]|\\[1-9bBk]/.test(syntaxOf(pattern)),
  },
  {
    id: "pattern-unicode",
    summary: "A `pattern` with a Unicode property, such as `\\p{L}`",
    client: "OpenAI",
    source: "https://github.com/agigante80/actual-mcp-server/issues/293",
    advice: "The pattern in the description",
    side: "input",
    refuses: ({ pattern }) => /\\p\{/i.test(syntaxOf(pattern)),
  },
  {
    id: "pattern-escape",
    summary: "A `pattern` that JavaScript cannot compile with the `u` flag, such as `\\_`",
    client: "The official TypeScript client 1.x, through Ajv",
    source: "https://github.com/ajv-validator/ajv/blob/master/lib/vocabularies/code.ts",
    advice: "The pattern in the description",
    side: "output",
    refuses: ({ pattern }) => typeof pattern === "string" && !compilesAsUnicode(pattern),
  },
  {
    id: "required-unlisted",
    summary: "A name in `required` that `properties` lacks",
    client: "Copilot in VS Code, which drops the name",
    source: COPILOT_SOURCE,
    advice: "The name in `properties` too",
    side: "input",
    refuses: ({ type, required, properties }) =>
      type === "object" && Array.isArray(required) && required.some((name) => !namesIn(properties).includes(name)),
  },
  {
    id: "reference",
    summary: "`$ref`",
    client: "Gemini, and Anthropic in strict mode if it is recursive",
    source: ANTHROPIC_STRICT,
    advice: "The definition itself, unless it is recursive",
    side: "input",
    isLeftToAuthor: true,
    refuses: hasAny("$ref"),
  },
  {
    id: "property-name",
    summary: "An argument's name with other than letters, digits, `_`, `.` and `-`, or longer than 64",
    client: "Anthropic",
    source: "https://github.com/anthropics/claude-code/issues/79418",
    advice: "Another name",
    side: "input",
    isLeftToAuthor: true,
    refuses: ({ properties }, { isRoot }) => isRoot && namesIn(properties).some((name) => !/^[\w.-]{1,64}$/.test(name)),
  },
];
