// The server object. By itself it can only be extended, connected and closed. A preset such as `barewire/tiny` is this
// with some features added:
//
//   createBaseServer(options, readSchema).extend(lifecycle).extend(tools)
import { checkOptions } from "../protocol/options.ts";
import type { JsonObject } from "../protocol/types.ts";
import { type SchemaReader, validatorOf } from "../schema/standard.ts";
import { Catalog, type Entry } from "./catalog.ts";
import { connect } from "./connection.ts";
import { applyFeature, define } from "./define.ts";
import type { Feature, Kernel } from "./feature.ts";
import { createServices } from "./services.ts";
import type { Connection, ConnectOptions, KernelOptions, Middleware } from "./types.ts";

export interface BaseServer<Options = unknown> {
  /**
   * Adds a feature, and returns the same server with the feature's `members`.
   *
   * @example
   * server.extend({ id: "com.example/time", methods: { "time/now": { handle: () => ({ now: Date.now() }) } } });
   */
  extend<Members = unknown, Params = Record<string, JsonObject>>(
    feature:
      | Feature<Members, Params>
      | ((kernel: Kernel<Options>, server: this) => Feature<Members, Params> | undefined),
  ): this & Members;
  /**
   * Wraps every request. The first middleware to be added is outermost.
   *
   * @example
   * server.use(({ method }, next) => (console.error(method), next()));
   */
  use(middleware: Middleware): void;
  /**
   * Serves one peer on a transport of your own.
   *
   * @example
   * const connection = server.connect((text) => postMessage(text));
   * addEventListener("message", ({ data }) => connection.receive(data));
   */
  connect(send: (text: string) => void, options?: ConnectOptions): Connection;
  /**
   * Adds work for `close` to do. Hooks run last to first.
   *
   * @example
   * server.onClose(() => database.close());
   */
  onClose(hook: () => unknown): void;
  /** Closes each feature and runs the close hooks, once. `serveStdio` calls it when its input ends. */
  close(): Promise<void>;
}

export const KERNEL_OPTIONS =
  "name version title description icons websiteUrl instructions pageSize cache maxResultBytes maxMemoryBytes onError";
const FEATURE_MEMBERS =
  "id settings requires methods members advertise fields onDefine onChange beforeHandler around priority onRefusal onListen maxCallMs close";
const METHOD_MEMBERS = "handle params scopes paged cacheable nameParam capability target shape failure";

export function createBaseServer<Options>(
  options: KernelOptions & Options,
  readSchema: SchemaReader,
): BaseServer<Options> {
  const features: Feature[] = [];
  const catalogs = new Map<string, Catalog>();
  let capabilities: Record<string, JsonObject> | undefined;
  let closing: Promise<void> | undefined;
  const forgetCapabilities = (): void => {
    capabilities = undefined;
  };

  const kernel: Kernel<Options> = {
    ...createServices(options),
    features,
    catalogs,
    readSchema,
    wrappers: [],
    methods: new Map(),
    described: false,
    capabilities() {
      if (!capabilities) {
        capabilities = {};
        for (const feature of features) feature.advertise?.(capabilities);
      }
      return capabilities;
    },
    catalog<T extends Entry>(kind: string) {
      if (!catalogs.has(kind)) catalogs.set(kind, new Catalog());
      return catalogs.get(kind) as unknown as Catalog<T>;
    },
    define: (...args) => define(kernel, forgetCapabilities, ...args),
  };

  function extend(given: Feature | ((...args: unknown[]) => Feature)): unknown {
    const feature = typeof given === "function" ? given(kernel, server) : given;
    if (!feature) return server;
    checkOptions("A feature", feature, FEATURE_MEMBERS);
    // The methods are installed only once nothing can throw, so that a refused feature answers no request.
    const methods = Object.entries(feature.methods ?? {}).map(([name, method]) => {
      checkOptions(name, method, METHOD_MEMBERS);
      if (kernel.methods.has(name)) throw new Error(`The method ${name} is taken.`);
      const validate = method.params && validatorOf(method.params, "input");
      return [name, { ...method, requires: feature.requires, validate }] as const;
    });
    for (const { entries, derived } of catalogs.values()) {
      for (const entry of entries.values()) applyFeature(feature, entry);
      derived.clear();
    }
    for (const method of methods) kernel.methods.set(...method);
    features.push(feature);
    if (feature.around) kernel.wrappers.push(feature);
    kernel.wrappers.sort((a, b) => (b.priority ?? 0) - (a.priority ?? 0));
    forgetCapabilities();
    return Object.assign(server, feature.members);
  }

  async function closeFeatures(): Promise<void> {
    for (const feature of [...features].reverse()) {
      try {
        await feature.close?.();
      } catch (error) {
        kernel.report(error);
      }
    }
  }

  const server: BaseServer<Options> = {
    extend: extend as never,
    use: (middleware) => void extend({ around: (call, next) => middleware(call.context, next) }),
    connect: (send, connectOptions) => connect(kernel, send, connectOptions),
    onClose: (close) => void extend({ close }),
    close: () => (closing ??= closeFeatures()),
  };
  return server;
}

/** How a transport reaches the kernel. It asks as any feature would, so the server may be from another copy of barewire. */
export function kernelOf<Options>(server: BaseServer<Options>): Kernel<Options> {
  let found!: Kernel<Options>;
  server?.extend?.((kernel) => {
    found = kernel;
  });
  if (!found) throw new TypeError("Expected a server made by createServer.");
  return found;
}
