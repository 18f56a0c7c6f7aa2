import { buildServer } from "./server.js";

// The host defines `send`, and calls `connection.receive`.
globalThis.connection = buildServer().connect(send);
