// Every peer serves stdio, or with --http a free loopback port, whose URL is the first line it prints.
import { createServer } from "node:http";

export const wantsHttp = process.argv.includes("--http");

export function listen(listener) {
  const server = createServer(listener).listen(0, "127.0.0.1", () => {
    console.log(`http://127.0.0.1:${server.address().port}/mcp`);
  });
}
