// Serves the live page on the loopback address. The page can call tools, so every request but the one for the empty
// page needs the token, and must come from the page's own origin.
import { createHash, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import * as z from "zod/mini";
import { parseJson } from "../../client/wire.ts";
import { pause } from "../../support/wait.ts";
import { listenLocally, readBody } from "../../transcript/local.ts";
import { pageUrl } from "../pages.ts";
import { type Action, action, updateRequest } from "./messages.ts";
import type { LiveView } from "./view.ts";

export interface Controls {
  /** What it throws is shown to the user. */
  act(action: Action): void;
  transcript(): Iterable<string>;
}

export interface Site {
  /** The address to print. It works for as long as the process runs. */
  url: string;
  /** The address to hand to a browser. Other users can read a command line, so this one works only once. */
  launchUrl: string;
  /** Resolves once no page has been sent anything for this long. */
  idleFor(ms: number): Promise<void>;
}

/** The page's own policy is in a `meta` element, which cannot forbid framing. */
const everyResponse = {
  "cache-control": "no-store",
  "content-security-policy": "frame-ancestors 'none'",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
};

/** Digests are compared, so that the time of a comparison says nothing about the token. */
const digest = (text: string): string => createHash("sha256").update(text).digest("hex");
const randomToken = (): string => randomBytes(24).toString("base64url");

function respond(response: ServerResponse, status: number, type: string, body: string | Buffer): void {
  response.writeHead(status, { ...everyResponse, "content-type": `${type}; charset=utf-8` }).end(body);
}

/** Without `controls` the page can only watch. */
export async function serveLivePage(view: LiveView, port: number, controls?: Controls): Promise<Site> {
  const page = readFileSync(pageUrl("live"));
  const [token, ticket] = [randomToken(), randomToken()];
  const tickets = new Set([digest(ticket)]);
  let lastSent = 0;

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, url, headers } = request;
    const refuse = (status: number, cause: string): void => respond(response, status, "text/plain", cause);
    if (method === "GET" && url === "/") return respond(response, 200, "text/html", page);
    if (method !== "POST") return refuse(404, "There is nothing here.");
    // The listener has checked that the host is this machine. Another local port is another site all the same.
    if (headers.origin !== `http://${headers.host}`) return refuse(403, "Only barewire's own page may ask.");
    const given = digest(headers.authorization?.replace(/^Bearer /, "") ?? "");
    if (given !== digest(token) && !tickets.delete(given))
      return refuse(401, "Open the whole address that barewire printed, with the part after #.");
    const bytes = await readBody(request, response);
    if (!bytes) return;
    const body = parseJson(bytes.toString());
    if (url === "/update") {
      const reader = updateRequest.parse(body);
      await new Promise<void>((resolve) => response.on("close", view.onNews(reader, resolve)));
      lastSent = performance.now();
      respond(response, 200, "application/json", JSON.stringify({ token, ...view.since(reader) }));
    } else if (url === "/action" && controls) {
      controls.act(action.parse(body));
      respond(response, 200, "application/json", "{}");
    } else if (url === "/transcript" && controls) {
      const transcript = controls.transcript();
      await pipeline(transcript, response.writeHead(200, { ...everyResponse, "content-type": "application/jsonl" }));
    } else refuse(404, "There is nothing here.");
  }

  const { host } = await listenLocally(port, {
    request: (request, response) =>
      handle(request, response).catch((error: Error) => {
        const cause = error instanceof z.core.$ZodError ? "The page has no such request." : error.message;
        if (response.headersSent) response.destroy();
        else respond(response, 400, "text/plain", cause);
      }),
  });
  return {
    // A browser never sends the part after `#`, so the token reaches no log and no referrer.
    url: `http://${host}/#${token}`,
    launchUrl: `http://${host}/#${ticket}`,
    async idleFor(ms) {
      lastSent = performance.now();
      for (let left = ms; left > 0; left = lastSent + ms - performance.now()) await pause(left);
    },
  };
}
