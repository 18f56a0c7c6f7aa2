// The jobs that rows time. Each checks its answer.
import { expect } from "../measures.mjs";

/** Takes turns among a few requests, so that an answer left over from the last one would be wrong. */
export function varied(build) {
  return (client) => {
    const cases = [1, 2, 3, 4, 5, 6, 7].map((seed) => {
      const { method, params, read, expected } = build(seed);
      return { send: client.prepare(method, params), check: (result) => expect(read(result), expected) };
    });
    let turn = 0;
    return () => {
      const { send, check } = cases[turn++ % cases.length];
      return send().then(check);
    };
  };
}

export const textOf = (result) => result.content[0].text;
export const call = (name, args, expected) => ({
  method: "tools/call",
  params: { name, arguments: args },
  read: textOf,
  expected,
});

export const add = (name = "add") => varied((a) => call(name, { a, b: 40 }, String(a + 40)));

export const echo = (bytes, name = "echo") =>
  varied((seed) => {
    const text = `line ${seed} of a text `.repeat(bytes / 16).slice(0, bytes);
    return call(name, { text }, text);
  });

export const listTools = (count = 10) =>
  varied(() => ({
    method: "tools/list",
    read: ({ tools }) => `${tools.length} ${tools.find(({ name }) => name === "add").inputSchema.properties.a.type}`,
    expected: `${count} number`,
  }));

/** Which servers can be reached in this way. */
export function serversFor({ transport, era }) {
  return [
    "barewire",
    "floor",
    ...(transport === "ws" ? [] : [era === "legacy" && "sdk1", "sdk2", "tmcp"]),
    era === "legacy" && (transport === "http" || transport === "fetch") && "mcp-lite",
  ].filter(Boolean);
}
