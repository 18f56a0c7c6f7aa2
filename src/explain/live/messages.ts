// What the live page and the process behind it say to each other.
// The page asks for an update, which is answered once there is news, and then asks again.
import * as z from "zod/mini";
import type { Progress } from "../../client/client.ts";
import type { ListKind } from "../../client/lists.ts";
import type { Transport } from "../../client/wire.ts";
import type { JsonObject } from "../../protocol/types.ts";
import type { StoryUpdate } from "./live-story.ts";

export interface Connection {
  state: "connecting" | "ready" | "stopped";
  /** The command or URL, without credentials. */
  target: string;
  transport: Transport;
  /** The revision that the user asked for, if any. */
  wanted?: string;
  /** Why it has stopped. */
  cause?: string;
  name?: string;
  version?: string;
  instructions?: string;
  /** A request for the user to start a raw message from. */
  example?: string;
}

export type Catalog = Partial<Record<ListKind, { items: JsonObject[]; error?: string }>>;

export interface Call {
  id: number;
  /** The entry of the catalog that the page shows this call under. */
  item: string;
  state: "running" | "done" | "failed" | "cancelled";
  progress?: Progress;
  task?: { status?: string; message?: string };
  result?: JsonObject;
  error?: { code?: number; message: string; data?: unknown };
  took?: number;
}

export interface Question {
  id: number;
  kind: "elicit" | "sample" | "roots";
  params: JsonObject;
}

/** All that the page shows beside the story. Each member is sent again only when it has changed. */
export interface Panels {
  /** Present when the page follows a file. */
  recording?: { path: string; hasEnded?: true; cause?: string };
  /** Present when the page is the client. */
  connection?: Connection;
  catalog?: Catalog;
  questions?: Question[];
  stderr?: string;
  [call: `call ${number}`]: Call | undefined;
}

const count = z.int();
const object = z.record(z.string(), z.unknown());

/** All that the page can ask for. None of these names a command, a URL or a path. */
export const action = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("call"),
    method: z.enum(["tools/call", "resources/read", "prompts/get"]),
    item: z.string(),
    name: z.string(),
    arguments: z.optional(object),
  }),
  z.strictObject({ type: z.literal("cancel"), call: count }),
  z.strictObject({ type: z.literal("answer"), question: count, result: z.optional(object) }),
  z.strictObject({
    type: z.literal("raw"),
    text: z.string(),
    headers: z.optional(z.record(z.string(), z.nullable(z.string()))),
  }),
  z.strictObject({ type: z.literal("refresh") }),
  z.strictObject({ type: z.literal("restart"), revision: z.optional(z.string()) }),
]);
export type Action = z.infer<typeof action>;

/** How much of the story, and which version of the panels, the page has. */
export const updateRequest = z.object({
  story: z.object({ version: count, entries: count, clauses: count }),
  panels: count,
});
export type UpdateRequest = z.infer<typeof updateRequest>;

export interface Update {
  /** For a page that was opened with a ticket, which works only once. */
  token: string;
  story: StoryUpdate;
  panels: { version: number; names: string[]; changed: Panels };
  /** The story has more that did not fit in this update. */
  hasMore: boolean;
}
