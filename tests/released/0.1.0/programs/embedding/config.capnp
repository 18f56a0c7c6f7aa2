using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  sockets = [(name = "http", address = "127.0.0.1:8000", http = (), service = "main")],
  services = [(name = "main", worker = (
    modules = [(name = "main.js", esModule = embed "main.js")],
    compatibilityDate = "2026-12-01",
    compatibilityFlags = ["no_nodejs_compat", "no_nodejs_compat_v2"],
    bindings = [
      (name = "MCP_SECRET", fromEnvironment = "MCP_SECRET"),
      (name = "MCP_HOST", text = "localhost"),
      (name = "MCP", durableObjectNamespace = "Mcp"),
    ],
    durableObjectNamespaces = [(className = "Mcp", uniqueKey = "mcp")],
    durableObjectStorage = (inMemory = void),
  ))],
);
