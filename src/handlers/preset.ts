// `createServer` from "barewire": the kernel with every core feature, and the types of the definitions that result.
import { type BaseServer, createBaseServer, KERNEL_OPTIONS } from "../kernel/server.ts";
import type { BaseDefinition, Handler, KernelOptions, Registration } from "../kernel/types.ts";
import { checkOptions } from "../protocol/options.ts";
import type { JsonObject, PromptMessage, PromptResult, ResourceResult } from "../protocol/types.ts";
import { readPortableSchema } from "../schema/read-portable.ts";
import { asking } from "./ask/feature.ts";
import type { AskField, AskOptions, ConfirmField } from "./ask/types.ts";
import { type Completer, completion } from "./completion.ts";
import { headerParams } from "./header-params.ts";
import { lifecycle } from "./lifecycle.ts";
import { prompts } from "./prompts.ts";
import { type ResourceFields, resources } from "./resources/feature.ts";
import type { Variables } from "./resources/variables.ts";
import { type StoreOptions, storage } from "./store/feature.ts";
import type { Store } from "./store/types.ts";
import { type SubscriptionOptions, type Subscriptions, subscriptions } from "./subscriptions/feature.ts";
import { type BaseToolDefinition, type Frozen, type ToolReturn, tools } from "./tools.ts";

export interface ServerOptions extends KernelOptions, StoreOptions, SubscriptionOptions, AskOptions {}

export interface Definition<Args, Answer> extends BaseDefinition<Args>, AskField<Args, Answer> {}

export interface ToolDefinition<Args, Output, Answer>
  extends Definition<Args, Answer>,
    BaseToolDefinition<Args, Output>,
    ConfirmField<Args> {}

export interface PromptDefinition<Args, Answer> extends Definition<Args, Answer> {
  complete?: Record<string, Completer>;
}

export interface ResourceDefinition<Args, Answer> extends PromptDefinition<Args, Answer>, ResourceFields {
  /** Set when you call `server.resourceUpdated` for it, so that clients can subscribe. */
  subscribe?: boolean;
}

/** `undefined` means that there is no such resource. */
type ResourceReturn = string | Uint8Array | ResourceResult | undefined;
type PromptReturn = string | PromptMessage[] | PromptResult;

export interface Server extends BaseServer<ServerOptions>, Subscriptions {
  /**
   * Adds a tool. The handler gets the checked arguments.
   *
   * @example
   * server.tool("double", { input: z.object({ n: z.number() }) }, ({ n }) => String(2 * n));
   */
  tool<
    Args = JsonObject,
    Output = never,
    Answer = undefined,
    const Result extends Frozen<ToolReturn<Output>> = Frozen<ToolReturn<Output>>,
  >(
    name: string,
    definition: ToolDefinition<Args, Output, Answer>,
    handler: Handler<NoInfer<Args>, NoInfer<Answer>, Result>,
  ): Registration;
  /**
   * Adds a resource. `uri` may be an RFC 6570 template, whose variables become the handler's arguments.
   *
   * @example
   * server.resource("greeting://{name}", { mimeType: "text/plain" }, ({ name }) => `Hello, ${name}!`);
   */
  resource<Uri extends string, Args = Variables<Uri>, Answer = undefined>(
    uri: Uri,
    definition: ResourceDefinition<Args, Answer>,
    handler: Handler<NoInfer<Args>, NoInfer<Answer>, ResourceReturn>,
  ): Registration;
  /**
   * Adds a prompt.
   *
   * @example
   * server.prompt("report", { input: z.object({ month: z.string() }) }, ({ month }) => `Analyse ${month}.`);
   */
  prompt<Args = Record<string, string>, Answer = undefined>(
    name: string,
    definition: PromptDefinition<Args, Answer>,
    handler: Handler<NoInfer<Args>, NoInfer<Answer>, PromptReturn>,
  ): Registration;
  /** For state that must outlive a request. */
  readonly store: Store;
}

/**
 * Makes a server that can have tools, resources and prompts, ask its client questions, and announce changes.
 *
 * @example
 * const server = createServer({ name: "demo", version: "1.0.0" });
 * server.tool("hello", {}, () => "Hello!");
 * serveStdio(server);
 */
export function createServer(options: ServerOptions, ...others: []): Server {
  // The official SDK takes `instructions` in a second argument, which must not be dropped in silence.
  if (others.length) throw new TypeError("createServer takes all its options in one object.");
  checkOptions("createServer", options, `${KERNEL_OPTIONS} store listChanged secret sign answerTimeoutMs`);
  const server = createBaseServer(options, readPortableSchema)
    .extend(lifecycle)
    .extend(tools)
    .extend(headerParams)
    .extend(resources)
    .extend(prompts)
    .extend(completion)
    .extend(storage)
    .extend(subscriptions)
    .extend(asking);
  // A definition's type is made of several features' fields, which `Server` above puts together.
  return server as unknown as Server;
}
