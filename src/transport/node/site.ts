import type { Kernel } from "../../kernel/feature.ts";
import type { BaseServer } from "../../kernel/server.ts";
import type { Gate } from "../http/access.ts";
import type { Exchange } from "../http/exchange.ts";

/** What the transports that share a port with Streamable HTTP need of it. */
export interface Site {
  server: BaseServer;
  kernel: Kernel;
  gate: Gate;
  maxMessageBytes: number;
  /** Whether the request is for the path of Streamable HTTP. */
  serves(exchange: Exchange): boolean;
  isDraining(): boolean;
}
