// A method is what a request names, such as "tools/call". Only `handle` is needed. Each other member asks the kernel
// to do a chore, in the same way for the built-in methods and for anyone's.
import type { Revision, Trait } from "../protocol/revisions.ts";
import type { JsonObject, MaybePromise } from "../protocol/types.ts";
import type { Validate } from "../schema/standard.ts";
import type { Schema } from "../schema/types.ts";
import type { Call } from "./call.ts";
import type { Entry } from "./catalog.ts";
import type { Context } from "./types.ts";

export interface Method<Params = JsonObject> {
  /** Gives the result. `call` is for what the context does not offer, such as the session. */
  handle(
    context: Context<unknown, NoInfer<unknown extends Params ? JsonObject : Params>>,
    call: Call,
  ): MaybePromise<object>;
  /** Checks the params, without their `_meta` and a page's `cursor`. `context.params` is then the checked value. */
  params?: Schema<Params, unknown>;
  /** A caller needs all of these. */
  scopes?: readonly string[];
  /** The member of the result that is a list. It is cut into pages of the server's `pageSize`. */
  paged?: string;
  /** Gives the result `ttlMs` and `cacheScope`, in the revisions that have them. It is private unless `share` made it. */
  cacheable?: boolean;
  /** The parameter that the Mcp-Name header repeats. */
  nameParam?: string;
  /** The server capability without which a modern client is told that the method does not exist. */
  capability?: string;
  /** For guards: the definition that these params name, and the arguments for it. Nothing has been checked yet. */
  target?(params: JsonObject): { entry?: Entry | undefined; args?: unknown } | undefined;
  /**
   * Fits the result to a revision, after the middleware has seen it. For speed, it may instead give the members as JSON
   * text, without the braces and `_meta`. Such a result gets no cache hints.
   */
  shape?(result: never, revision: Revision): JsonObject | string;
  /** Makes a result of a failure, for a method whose failures a model is to read. */
  failure?(message: string): JsonObject;
}

/** A method as the kernel keeps it, with what its feature requires and with its `params` schema made ready. */
export interface InstalledMethod extends Method {
  requires: Trait | undefined;
  validate: Validate | undefined;
}
