// Checks what a config declares against the database, and registers it.
import type { Context, JsonObject, Server } from "../../index.ts";
import { didYouMean } from "../../support/nearest.ts";
import type { Notes } from "../catalog.ts";
import { Database, type Page } from "../database.ts";
import { findTextComparedWithNumber } from "../dialect.ts";
import { BAD_SEARCH, DEMO, Failure } from "../messages.ts";
import { addOpenTools, type OpenOptions } from "../open-tools.ts";
import { QueryError, rethrowForResource } from "../query-error.ts";
import { explainLosses, type LossNotes, READ_ONLY, rowsSchema, toolResult } from "../results.ts";
import { fold, placeholders } from "../sql.ts";
import { suggestName } from "../suggest.ts";
import { bindValues, checkParameters, completers, inputSchema, ownValue, type Parameters } from "./parameters.ts";
import type { ConfigFile, Path } from "./read.ts";
import type { DeclaredQuery } from "./schema.ts";
import { addWriteTool } from "./write.ts";

export { readConfig } from "./read.ts";

const PROMPT_ARGUMENT = /\{\{\s*([\w\u0080-\uffff]+)\s*\}\}/g;

// The model cannot change declared SQL, so the advice differs from run_query's.
const NARROW = "Narrow the arguments if you can, and tell the user that the result is incomplete.";
const NOTES: LossNotes = {
  rows: (count) => `There are more than these ${count} rows. ${NARROW}`,
  bytes: (count) => `There are more rows, but only ${count} fit. ${NARROW}`,
  cells: () => 'A value with "rest" was cut, and "length" is its full length. The owner can raise limits.maxCellBytes.',
  encoding: () => "U+FFFD may stand for stored bytes that are not UTF-8.",
};

/** What is hidden is kept from open SQL, not from the owner's own. */
const DECLARED = { declared: true };
const PRIVATE = { cacheScope: "private" } as const;

/** The warnings name tables and columns, which a declared query's caller is not told. */
function explain(page: Page): string {
  const collated =
    page.warnings.length > 0 ? "Text may be ordered or matched differently than in the application." : "";
  return `${explainLosses(page, NOTES)}\n${collated}`.trim();
}

const dependsOnCaller = ({ parameters = {} }: DeclaredQuery): boolean =>
  Object.values(parameters).some(({ from }) => from);

interface Scene {
  server: Server;
  database: Database;
  source: ConfigFile;
  /** Options of the open tools that come from outside the config's `open`. */
  open: OpenOptions;
}

/** SQLite's message can quote names and values that the owner keeps back, so it goes to the log instead. */
function forModel(error: unknown, path: Path): never {
  if (!(error instanceof QueryError)) throw error;
  const { kind, reason, advice } = error;
  if (kind === "busy" || reason === BAD_SEARCH.reason || /^The (process|server|REGEXP) /.test(reason)) throw error;
  if (kind === "timed_out" || kind === "too_large")
    throw new QueryError(new Failure(kind, reason, /^Tell/.test(advice) ? advice : "Narrow the arguments if you can."));
  console.error(`barewire: ${path.join(".")}: ${JSON.stringify(reason)}`);
  throw new QueryError(
    kind === "failed"
      ? new Failure(kind, "SQLite could not run it with these arguments.", "Check their form, or try simpler ones.")
      : new Failure("unavailable", "The database cannot answer this. The server's log says why."),
  );
}

async function checkQuery({ database, source }: Scene, path: Path, query: DeclaredQuery): Promise<void> {
  const { sql, limit, write, parameters = {} } = query;
  const usedAt = [...path, "sql"];
  if (write && database.file === DEMO) throw source.error([...path, "write"], "The demo has no file to write to.");
  const checked = write ? Database.write(database, { type: "prepareWrite", sql }) : database.check(sql, DECLARED);
  await checked.catch((error: QueryError) => {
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
  const slip = await findTextComparedWithNumber(sql, (name) => /integer|number/.test(String(parameters[name]?.type)));
  if (slip) throw source.error(usedAt, slip.cause, slip.operand);
  if (!write && limit && limit > database.limits.maxRows)
    throw source.error([...path, "limit"], `It is above limits.maxRows, which is ${database.limits.maxRows}.`);
}

async function compileQuery(
  scene: Scene,
  path: Path,
  query: DeclaredQuery,
): Promise<(args: JsonObject, context: Context) => Promise<Page>> {
  await checkQuery(scene, path, query);
  const { sql, limit, parameters = {} } = query;
  return (args, context) =>
    scene.database
      .page(sql, bindValues(parameters, args, context.caller), { limit, ...DECLARED }, context)
      .catch((error) => forModel(error, path));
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
    if (tool.write) {
      await checkQuery(scene, path, tool);
      const refuse = (error: unknown): never => forModel(error, path);
      register(scene.source, path, () => addWriteTool(scene.server, scene.database, name, tool, refuse));
      continue;
    }
    const run = await compileQuery(scene, path, tool);
    const { title, description, scopes, parameters = {} } = tool;
    const definition = { title, description, scopes, input: inputSchema(parameters), annotations: READ_ONLY };
    register(scene.source, path, () =>
      scene.server.tool(name, { ...definition, output: rowsSchema }, async (args, context) => {
        const page = await run(args, context);
        return toolResult(page.rows, page.json, explain(page));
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
          const note = explain(page);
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

/** Checks the notes, and returns those that are not about something hidden. */
async function visibleNotes({ database, source }: Scene): Promise<Notes | undefined> {
  const { notes } = source.config;
  if (!notes) return undefined;
  const all = await database.run("columns", undefined, undefined, DECLARED);
  const visible = await database.run("columns", undefined);
  const find = (tables: typeof all, wanted: string): string[] | undefined =>
    tables.find(({ schema, name }) => [name, `${schema}.${name}`].map(fold).includes(fold(wanted)))?.columns;
  const has = (columns: string[], column: string): boolean => columns.map(fold).includes(fold(column));
  const kept: Notes = {};
  for (const [name, { description, columns = {} }] of Object.entries(notes)) {
    const known = find(all, name);
    if (!known) {
      const advice = suggestName(
        "table",
        name,
        all.map((table) => table.name),
      );
      throw source.error(["notes", name], `no such table: ${name}. ${advice}`.trimEnd());
    }
    const unknown = Object.keys(columns).find((column) => !has(known, column));
    if (unknown !== undefined)
      throw source.error(["notes", name, "columns", unknown], `no such column.${didYouMean(unknown, known)}`);
    const shown = find(visible, name);
    if (shown)
      kept[name] = {
        description,
        columns: Object.fromEntries(Object.entries(columns).filter(([column]) => has(shown, column))),
      };
  }
  return kept;
}

async function declareOpen(scene: Scene): Promise<void> {
  const { server, database, source } = scene;
  const notes = await visibleNotes(scene);
  const { tools, resources, open = !tools && !resources } = source.config;
  if (!open) return;
  const { only, scopes } = open === true ? { only: undefined, scopes: undefined } : open;
  const showsRows = only?.some((part) => part !== "list_tables" && part !== "schema") ?? true;
  const separatesCallers = [...Object.values(tools ?? {}), ...Object.values(resources ?? {})].some(dependsOnCaller);
  if (showsRows && separatesCallers && !scopes?.length)
    throw source.error(
      ["open"],
      "The open tools would show every caller the rows that a parameter with from keeps apart. Give them scopes.",
    );
  addOpenTools(server, database, { ...scene.open, only, scopes, notes });
}

export async function declare(scene: Scene): Promise<void> {
  for (const step of [declareOpen, declareTools, declareResources, declarePrompts]) await step(scene);
}
