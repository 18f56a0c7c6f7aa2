// export_query. The child process writes a hidden draft, and only a finished draft gets a name that the user sees.
import { readdirSync, rmSync } from "node:fs";
import { link, rename, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type Server, ToolError } from "../index.ts";
import type { Format } from "./answers/export.ts";
import { isRunning } from "./child/file/folder.ts";
import type { Database } from "./database.ts";
import { lazySchema, outputSchema, toolResult } from "./results.ts";
import { findWarnings, SQL_ARGUMENT, sayWarnings } from "./run-query.ts";

/** An export may take this many times as long as a query. */
const TIME_FACTOR = 10;
const MIME_TYPES = { csv: "text/csv", jsonl: "application/jsonl" };
/** A name that every system takes, and that is neither a path nor hidden. */
const PLAIN_NAME = /^(?!(con|prn|aux|nul|com\d|lpt\d) *(\.|$))[\p{L}\p{N}][\p{L}\p{M}\p{N} ._()-]{0,59}$/iu;

type Exported = { uri: string; name: string; rowCount: number; bytes: number; warnings?: string[] };

/** A draft's name says whose it is, so that another server can tell when it has been abandoned. */
const draftPrefix = (): string => `.barewire-draft-${encodeURIComponent(hostname())}-`;

/** A server that was killed outright could not remove its draft. */
function removeAbandonedDrafts(folder: string): void {
  const prefix = draftPrefix();
  for (const name of readdirSync(folder)) {
    const pid = name.startsWith(prefix) && /^\d+(?=_)/.exec(name.slice(prefix.length));
    if (pid && !isRunning(Number(pid[0]))) rmSync(join(folder, name), { force: true });
  }
}

/** Gives the draft the first free name of `sales.csv`, `sales-2.csv` and so on. It never replaces another's file. */
async function publish(draft: string, folder: string, stem: string, format: Format): Promise<string> {
  for (let number = 1; ; number++) {
    const name = `${stem}${number > 1 ? `-${number}` : ""}.${format}`;
    try {
      const path = join(folder, name);
      await link(draft, path).catch(async () => {
        // Some file systems, such as FAT, have no links. There an empty file claims the name, and the draft replaces it whole.
        await writeFile(path, "", { flag: "wx" });
        await rename(draft, path).catch((error) => {
          rmSync(path);
          throw error;
        });
      });
      return name;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
  }
}

export function addExportQuery(
  server: Server,
  database: Database,
  { exportDir, scopes }: { exportDir?: string; scopes?: readonly string[] },
): void {
  if (exportDir === undefined) return;
  const folder = resolve(exportDir);
  const { timeoutSeconds, maxExportMb } = database.limits;
  const timeoutMs = Math.min(timeoutSeconds * 1000 * TIME_FACTOR, 2 ** 31 - 1);
  const drafts = new Set<string>();
  const discard = (draft: string): void => {
    rmSync(draft, { force: true });
    drafts.delete(draft);
  };
  removeAbandonedDrafts(folder);
  server.onClose(() => drafts.forEach(discard));
  server.tool(
    "export_query",
    {
      title: "Export a query",
      description:
        "Saves all the rows of one read-only query as a new file for the user, and returns its link and row count, " +
        `not the rows. Use it only when the user wants a file. A file is at most ${maxExportMb} MB.`,
      input: lazySchema<{ sql: string; format?: Format; name?: string }>({
        type: "object",
        properties: {
          sql: SQL_ARGUMENT,
          format: { type: "string", enum: ["csv", "jsonl"], description: "csv unless the name ends in .jsonl." },
          name: { type: "string", description: "The file's name, without a folder. A number is added if it is taken." },
        },
        required: ["sql"],
        additionalProperties: false,
      }),
      output: outputSchema<Exported>({
        type: "object",
        properties: {
          uri: { type: "string" },
          name: { type: "string" },
          rowCount: { type: "integer" },
          bytes: { type: "integer" },
          warnings: { type: "array", items: { type: "string" } },
        },
        required: ["uri", "name", "rowCount", "bytes"],
      }),
      annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: false, openWorldHint: false },
      scopes,
    },
    async ({ sql, name: wanted = "export", format = /\.jsonl$/i.test(wanted) ? "jsonl" : "csv" }, context) => {
      const stem = wanted.trim().replace(/\.(csv|jsonl)$/i, "");
      if (!PLAIN_NAME.test(stem))
        throw new ToolError(
          "name must be a plain file name of at most 60 letters, digits, spaces or . _ - ( ), such as sales-2025.",
        );
      const draft = join(folder, `${draftPrefix()}${process.pid}_${crypto.randomUUID()}`);
      drafts.add(draft);
      try {
        // Made here and only opened by the child, so that a child which is being stopped cannot make it again.
        await writeFile(draft, "", { flag: "wx", mode: 0o600 });
        const request = { sql, format, file: draft, maxBytes: maxExportMb * 2 ** 20 };
        const { rowCount, bytes, notes, ...written } = await database.run("exportRows", request, context, {
          timeoutMs,
        });
        const warnings = [...written.warnings, ...(await findWarnings(database, sql, rowCount === 0, context))];
        const name = await publish(draft, folder, stem, format);
        const uri = pathToFileURL(join(folder, name)).href;
        const exported: Exported = { uri, name, rowCount, bytes, ...(warnings.length > 0 && { warnings }) };
        const { content } = toolResult(exported, undefined, [...sayWarnings(warnings), ...notes].join("\n"));
        const resource = { type: "resource_link" as const, uri, name, mimeType: MIME_TYPES[format], size: bytes };
        return { content: [...content, resource], structuredContent: exported };
      } catch (error) {
        const { syscall, code } = error as NodeJS.ErrnoException;
        throw syscall ? new ToolError(`The export folder cannot be written to (${code}). Tell the user.`) : error;
      } finally {
        discard(draft);
      }
    },
  );
}
