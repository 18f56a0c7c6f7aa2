// Checks what a config declares against the database, and registers it.
import type { Context, JsonObject, Server } from "../../index.ts";
import { didYouMean } from "../../support/nearest.ts";
import { findTable, fold } from "../catalog.ts";
import type { Database, Page } from "../database.ts";
import { findTextComparedWithNumber } from "../dialect.ts";
import { Failure } from "../messages.ts";
import { addOpenTools } from "../open-tools.ts";
import { QueryError, rethrowForResource } from "../query-error.ts";
import { explainLosses, type LossNotes, READ_ONLY, rowsSchema, toolResult } from "../results.ts";
import { placeholders } from "../sql.ts";
import { bindValues, checkParameters, completers, inputSchema, ownValue, type Parameters } from "./parameters.ts";
import type { ConfigFile, Path } from "./read.ts";
import type { DeclaredQuery } from "./schema.ts";

export { ConfigFile } from "./read.ts";

const PROMPT_ARGUMENT = /\{\{\s*([\w\u0080-\uffff]+)\s*\}\}/g;

// The model cannot change declared SQL, so the advice differs from run_query's.
const NARROW = "Narrow the arguments if you can, and tell the user that the result is incomplete.";
const NOTES: LossNotes = {
  rows: (count) => `There are more than these ${count} rows. ${NARROW}`,
  bytes: (count) => `There are more rows, but only ${count} fit. ${NARROW}`,
  cells: () => 'A value with "rest" was cut, and "length" is its full length. The owner can raise limits.maxCellBytes.',
  encoding: () => "U+FFFD may stand for stored bytes that are not UTF-8.",
};

const PRIVATE = { cacheScope: "private" } as const;

const dependsOnCaller = ({ parameters = {} }: DeclaredQuery): boolean =>
  Object.values(parameters).some(({ from }) => from);

interface Scene {
  server: Server;
  database: Database;
  source: ConfigFile;
}

/** SQLite's message can quote names and values that the owner keeps back, so it goes to the log instead. */
function forModel(error: QueryError, path: Path): QueryError {
  const { kind, reason } = error;
  if (kind === "busy") return error;
  if (kind === "timed_out" || kind === "too_large")
    return new QueryError(new Failure(kind, reason, "Narrow the arguments if you can."));
  console.error(`barewire: ${path.join(".")}: ${JSON.stringify(reason)}`);
  return new QueryError(
    kind === "failed"
      ? new Failure(kind, "SQLite could not run it with these arguments.", "Check their form, or try simpler ones.")
      : new Failure("unavailable", "The database cannot answer this now."),
  );
}

async function compileQuery(
  { database, source }: Scene,
  path: Path,
  { sql, limit, parameters = {} }: DeclaredQuery,
): Promise<(args: JsonObject, context: Context) => Promise<Page>> {
  const usedAt = [...path, "sql"];
  await database.check(sql).catch((error: QueryError) => {
    const culprit = /^(?:no such \w+|ambiguous column name): "?(?:\S+\.(?=\S))?(.+?)["\s.]|^near "(.+)":/.exec(
      error.reason,
    );
    const advice = error.kind === "unknown_name" ? ` ${error.advice}` : "";
    throw source.error(usedAt, `${error.reason}${advice}`.trimEnd(), culprit?.[1] ?? culprit?.[2]);
  });
  const written = placeholders(sql);
  const unnamed = written.find((placeholder) => placeholder.startsWith("?"));
  if (unnamed) throw source.error(usedAt, `Write each parameter as :name, not as ${unnamed}.`, unnamed);
  const used = new Map(written.map((placeholder) => [placeholder.slice(1), placeholder]));
  await checkParameters(source, { parameters, declaredAt: [...path, "parameters"] }, { used, usedAt });
  const slip = findTextComparedWithNumber(sql, (name) => /integer|number/.test(String(parameters[name]?.type)));
  if (slip) throw source.error(usedAt, slip.cause, slip.operand);
  if (limit && limit > database.limits.maxRows)
    throw source.error([...path, "limit"], `It is above limits.maxRows, which is ${database.limits.maxRows}.`);
  return (args, context) =>
    database.page(sql, bindValues(parameters, args, context.caller), { limit }, context).catch((error) => {
      throw error instanceof QueryError ? forModel(error, path) : error;
    });
}

/** Gives the core's objections to a name or URI a place in the file. */
function register(source: ConfigFile, path: Path, add: () => unknown): void {
  try {
    add();
  } catch (error) {
    throw source.error(path, (error as Error).message);
  }
}

async function declareTools(scene: Scene): Promise<void> {
  for (const [name, tool] of Object.entries(scene.source.config.tools ?? {})) {
    const path = ["tools", name];
    const run = await compileQuery(scene, path, tool);
    const { title, description, scopes, parameters = {} } = tool;
    const definition = { title, description, scopes, input: inputSchema(parameters), annotations: READ_ONLY };
    register(scene.source, path, () =>
      scene.server.tool(name, { ...definition, output: rowsSchema }, async (args, context) => {
        const page = await run(args, context);
        return toolResult(page.rows, page.json, explainLosses(page, NOTES));
      }),
    );
  }
}

async function declareResources(scene: Scene): Promise<void> {
  const { server, source } = scene;
  for (const [uri, resource] of Object.entries(source.config.resources ?? {})) {
    const path = ["resources", uri];
    // A variable that is not declared is text, and optional if its form, such as {?page}, may be absent.
    const variables: Parameters = {};
    for (const [, operator, list = ""] of uri.matchAll(/\{([?&/.;#])?\+?([^}]*)\}/g))
      for (const [, name = "", exploded] of list.matchAll(/([^,*:]+)(\*)?(?::\d+)?/g))
        variables[name] = { type: exploded ? "array" : "string", optional: operator !== undefined };
    for (const [name, { from }] of Object.entries(resource.parameters ?? {})) {
      if (Object.hasOwn(variables, name) !== Boolean(from)) continue;
      const cause = from ? "It comes from the caller, so it cannot be in the URI." : "It is not in the URI.";
      throw source.error(
        [...path, "parameters", name],
        `${cause}${from ? "" : didYouMean(name, Object.keys(variables))}`,
      );
    }
    const parameters = { ...variables };
    for (const [name, declared] of Object.entries(resource.parameters ?? {}))
      parameters[name] = { ...(variables[name]?.optional && { optional: true }), ...declared };
    const run = await compileQuery(scene, path, { ...resource, parameters });
    const { name, title, description, scopes } = resource;
    const isTemplate = Object.keys(variables).length > 0;
    const template = isTemplate && { input: inputSchema(parameters), complete: completers(parameters) };
    const mimeType = "application/json";
    register(source, path, () =>
      server.resource<string, JsonObject>(
        uri,
        {
          name,
          title,
          description,
          scopes,
          mimeType,
          ...template,
          ...(dependsOnCaller(resource) && { cache: PRIVATE }),
        },
        async (args, context) => {
          const page = await run(args, context).catch(rethrowForResource);
          if (isTemplate && page.rows.rows.length === 0) return undefined;
          const note = explainLosses(page, NOTES);
          const read = String(context.params.uri);
          const notes = note ? [{ uri: read, mimeType: "text/plain", text: note }] : [];
          return { contents: [{ uri: read, mimeType, text: page.json }, ...notes] };
        },
      ),
    );
  }
}

async function declarePrompts({ server, source }: Scene): Promise<void> {
  for (const [name, prompt] of Object.entries(source.config.prompts ?? {})) {
    const path = ["prompts", name];
    const { text, arguments: parameters = {}, ...presentation } = prompt;
    const used = new Map([...text.matchAll(PROMPT_ARGUMENT)].map(([written, argument = ""]) => [argument, written]));
    await checkParameters(
      source,
      { parameters, declaredAt: [...path, "arguments"] },
      { used, usedAt: [...path, "text"] },
    );
    const definition = { ...presentation, input: inputSchema(parameters), complete: completers(parameters) };
    register(source, path, () =>
      server.prompt(name, definition, (args) =>
        text.replace(PROMPT_ARGUMENT, (_, argument) => String(ownValue(args, argument) ?? "")),
      ),
    );
  }
}

async function checkNotes({ database, source }: Scene): Promise<void> {
  for (const [name, { columns = {} }] of Object.entries(source.config.notes ?? {})) {
    const rows = await findTable(database, name)
      .then(() => database.all<{ name: string }>("SELECT name FROM pragma_table_xinfo(:name)", { name }))
      .catch(({ reason, advice }: QueryError) => {
        throw source.error(["notes", name], `${reason} ${advice}`.trimEnd());
      });
    const known = rows.map((row) => row.name);
    const unknown = Object.keys(columns).find((column) => !known.map(fold).includes(fold(column)));
    if (unknown !== undefined)
      throw source.error(["notes", name, "columns", unknown], `no such column.${didYouMean(unknown, known)}`);
  }
}

function declareOpen({ server, database, source }: Scene): void {
  const { tools, resources, notes, open = !tools && !resources } = source.config;
  if (!open) return;
  const { only, scopes } = open === true ? { only: undefined, scopes: undefined } : open;
  const showsRows = only?.some((part) => part === "run_query" || part === "describe_table") ?? true;
  const separatesCallers = [...Object.values(tools ?? {}), ...Object.values(resources ?? {})].some(dependsOnCaller);
  if (showsRows && separatesCallers && !scopes?.length)
    throw source.error(
      ["open"],
      "The open tools would show every caller the rows that a parameter with from keeps apart. Give them scopes.",
    );
  addOpenTools(server, database, { only, scopes, notes });
}

export async function declare(server: Server, database: Database, source: ConfigFile): Promise<void> {
  for (const step of [checkNotes, declareOpen, declareTools, declareResources, declarePrompts])
    await step({ server, database, source });
}
