// The jobs that rows time, each of which checks its answer, and how a table of features becomes rows.
import { expect, rate, roundTrip } from "../measures.mjs";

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

export const fewAtOnce = (setup, work) => rate(setup, work, { lanes: 8 });
export const inTurn = (setup, work) => roundTrip(setup, work, "µs");

const WAYS = {
  stdio: { transport: "stdio", era: "legacy" },
  "stdio-modern": { transport: "stdio", era: "modern" },
  http: { transport: "http", era: "legacy" },
  "http-modern": { transport: "http", era: "modern" },
  fetch: { transport: "fetch", era: "legacy" },
  "fetch-modern": { transport: "fetch", era: "modern" },
  ws: { transport: "ws", era: "legacy" },
};

/**
 * A row for each of a feature's `ways` and `sizes`. Its `title`, `work` and `setup` take the size, and `setup` the
 * way too. Without `features`, a server has the ten tools alone. `isNew` marks what 0.1.0 cannot run.
 */
export function rowsOf(features, goal) {
  const rows = features.flatMap(({ sizes = [undefined], measure = rate, ...feature }) =>
    feature.ways.flatMap((way) =>
      sizes.map((size) => {
        const setup = { ...WAYS[way], features: feature.features, ...feature.setup?.(size, way) };
        return {
          name: [feature.name, size, way].filter(Boolean).join("-"),
          title: `${feature.title(size?.toLocaleString("en"))}, ${way.replace("-", ", ")}`,
          setup: JSON.stringify(setup),
          servers: feature.servers ?? serversFor(setup),
          isNew: feature.isNew,
          // No peer has a WebSocket transport.
          goal: way === "ws" ? undefined : goal,
          ...measure(setup, feature.work(size)),
        };
      }),
    ),
  );
  // Rows that can share their servers come together.
  const setups = rows.map(({ setup }) => setup);
  return rows.toSorted((a, b) => setups.indexOf(a.setup) - setups.indexOf(b.setup));
}
