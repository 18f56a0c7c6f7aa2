import { requireInteger } from "../protocol/errors.ts";
import type { Kind, Registration, Server, ServerOptions } from "./api.ts";
import { completionMethods } from "./completion.ts";
import { connect } from "./connection.ts";
import { ENGINE, Engine, type Method } from "./engine.ts";
import { lifecycleMethods } from "./lifecycle.ts";
import { promptEntry, promptMethods } from "./prompts.ts";
import type { Entry, Registry } from "./registry.ts";
import { matchResource, type ResourceEntry, resourceEntry, resourceMethods } from "./resources.ts";
import { subscriptionMethods } from "./subscriptions.ts";
import { toolEntry, toolMethods } from "./tools.ts";

const METHODS = {
  ...lifecycleMethods,
  ...toolMethods,
  ...resourceMethods,
  ...promptMethods,
  ...completionMethods,
  ...subscriptionMethods,
};

function checkOptions(options: ServerOptions): void {
  if (typeof options?.name !== "string" || typeof options.version !== "string") {
    throw new TypeError("createServer needs a name and a version, as strings.");
  }
  if (options.secret !== undefined && !(options.secret.length >= 32)) {
    throw new TypeError("The secret must have at least 32 characters.");
  }
  requireInteger("pageSize", options.pageSize);
  requireInteger("answerTimeoutMs", options.answerTimeoutMs);
  requireInteger("maxResultBytes", options.maxResultBytes, 4096);
}

function register(engine: Engine, kind: Kind, key: string, build: () => Entry): Registration {
  const registry = engine[kind] as Registry<Entry>;
  const announce = (entry: Entry): void => {
    if (engine.canChange(kind)) engine.changes.publish({ kind, scopes: entry.scopes });
  };
  const requireChangeable = (): void => {
    if (engine.described && !engine.canChange(kind)) {
      throw new Error(`Clients were told that the ${kind} never change. Give createServer listChanged: ["${kind}"].`);
    }
  };
  let entry: Entry;
  try {
    requireChangeable();
    entry = build();
    engine.requireSecretIfAsking(entry.ask !== undefined || entry.confirm !== undefined);
    registry.add(entry);
  } catch (cause) {
    throw new Error(`Cannot add ${key} to the ${kind}. ${(cause as Error).message}`, { cause });
  }
  // Lists are shared by every caller, so middleware must copy them to change them.
  Object.freeze(entry.listing);
  if (kind === "resources") engine.resourceIndex.add(entry as ResourceEntry);
  announce(entry);
  return {
    remove() {
      if (registry.get(key) !== entry) return;
      requireChangeable();
      registry.remove(entry);
      if (kind === "resources") engine.resourceIndex.remove(entry as ResourceEntry);
      announce(entry);
    },
  };
}

export function createServer(options: ServerOptions): Server {
  checkOptions(options);
  const engine = new Engine(options, METHODS);
  const closeHooks: (() => unknown)[] = [];
  let closing: Promise<void> | undefined;

  async function runCloseHooks(): Promise<void> {
    for (const hook of closeHooks.reverse()) {
      try {
        await hook();
      } catch (error) {
        engine.report(error);
      }
    }
  }

  // The casts forget each definition's own types, which have done their work by here.
  const server: Server = {
    store: engine.store,
    tool: (name, definition, handler) =>
      register(engine, "tools", name, () => toolEntry(name, definition as never, handler as never)),
    resource: (uri, definition, handler) =>
      register(engine, "resources", uri, () => resourceEntry(uri, definition as never, handler as never)),
    prompt: (name, definition, handler) =>
      register(engine, "prompts", name, () => promptEntry(name, definition as never, handler as never)),
    use(middleware) {
      engine.middleware.push(middleware);
    },
    extend({ id, settings = {}, methods = {} }) {
      for (const [name, method] of Object.entries(methods)) {
        if (engine.methods.has(name)) throw new Error(`The method ${name} is taken. Give it the extension's prefix.`);
        engine.methods.set(name, { ...(method as Method), feature: "extensions" });
      }
      engine.extensions[id] = settings;
    },
    resourceUpdated(uri) {
      const entry = matchResource(engine, uri)?.entry;
      if (!entry?.subscribable) throw new Error(`No resource registered with subscribe: true matches ${uri}.`);
      engine.changes.publish({ kind: "resources", uri, scopes: entry.scopes });
    },
    connect: (send, connectOptions) => connect(engine, send, connectOptions),
    onClose(hook) {
      closeHooks.push(hook);
    },
    close() {
      closing ??= runCloseHooks();
      return closing;
    },
  };
  return Object.assign(server, { [ENGINE]: engine });
}
