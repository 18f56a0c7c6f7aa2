// Writes transcript lines in few words, and judges them through the real reader.
import { inspectServed } from "../../../src/conformance/check/served.ts";
import { inspectSkillFiles } from "../../../src/conformance/check/skill-files.ts";
import { Judge } from "../../../src/conformance/rules/judge.ts";
import { transcriptEvents } from "../../../src/transcript/events.ts";
import { parseTranscript } from "../../../src/transcript/read.ts";

export const key = (name) => `io.modelcontextprotocol/${name}`;
export const info = { name: "test", version: "1" };
export const rpc = (members) => ({ jsonrpc: "2.0", ...members });

export const ask = (method, params?, id: unknown = 1) => ({ client: rpc({ id, method, params }) });
export const tell = (method, params?) => ({ client: rpc({ method: `notifications/${method}`, params }) });
export const answer = (result, id: unknown = 1) => ({ server: rpc({ id, result }) });
export const refuse = (code, id: unknown = 1, data?) => ({
  server: rpc({ id, error: { code, message: "No.", data } }),
});
export const notify = (method, params?) => ({ server: rpc({ method: `notifications/${method}`, params }) });
export const question = (method, params?, id: unknown = "q") => ({ server: rpc({ id, method, params }) });
export const pong = (id = 9) => [ask("ping", undefined, id), answer({}, id)];

const everything = { tools: { listChanged: true }, prompts: {}, resources: {}, logging: {}, completions: {} };

export const hello = (protocolVersion, capabilities = {}) =>
  ask("initialize", { protocolVersion, capabilities, clientInfo: info }, 0);
export const welcome = (protocolVersion, capabilities: object = everything) =>
  answer({ protocolVersion, capabilities, serverInfo: info }, 0);
export const legacy = (version = "2025-11-25", server: object = everything, client = {}) => [
  hello(version, client),
  welcome(version, server),
  tell("initialized"),
];

export const cached = { ttlMs: 0, cacheScope: "private" };
export const modernAsk = (method, params = {}, meta = {}, id: unknown = 1) =>
  ask(
    method,
    { ...params, _meta: { [key("protocolVersion")]: "2026-07-28", [key("clientCapabilities")]: {}, ...meta } },
    id,
  );
export const modernAnswer = (result, id: unknown = 1) =>
  answer({ resultType: "complete", ...result, _meta: { [key("serverInfo")]: info, ...result._meta } }, id);
export const modern = (capabilities: object = everything) => [
  modernAsk("server/discover", {}, {}, 0),
  modernAnswer({ supportedVersions: ["2026-07-28"], capabilities, ...cached }, 0),
];

export const tool = (members = {}) => ({ name: "t", inputSchema: { type: "object", properties: {} }, ...members });
export const listTools = (...tools) => [ask("tools/list"), answer({ tools })];
export const text = { type: "text", text: "Done." };

export const json = { "content-type": "application/json" };
export const events = { "content-type": "text/event-stream", "x-accel-buffering": "no" };
export const status = (code, headers?, line: object = { server: null }) => ({
  ...line,
  http: { status: code, headers },
});
/** Gives a request exactly these headers, beside those of content negotiation. */
export const withHeaders = (line, headers, method?) => ({
  ...line,
  http: { method, headers: { accept: "application/json, text/event-stream", ...headers } },
});
export const overHttp = { transport: "http" };
export const session = (version = "2025-11-25", id = "s") => [
  hello(version),
  status(200, { ...json, "mcp-session-id": id }, welcome(version)),
  tell("initialized"),
  status(202),
];

/** Lines may be nested in arrays, and those that are `false` are left out. */
export function transcript(lines) {
  const flat = lines.flat(9).filter(Boolean);
  const header = { transcript: 1, ...flat.find((line) => line.transport) };
  return [header, ...flat.filter((line) => !line.transport)].map((line) => JSON.stringify(line)).join("\n");
}

/** `waited` says that the client gave up at the end, which a transcript cannot show. */
export function judge(lines, waited = false, side = "server", options = {}) {
  const parsed = parseTranscript(transcript(lines));
  const judging = new Judge(parsed.header.transport ?? "stdio", {
    ...options,
    inspectors: [inspectServed, inspectSkillFiles()],
  });
  for (const event of transcriptEvents(parsed)) judging.see(event);
  if (waited) judging.timedOut(1000);
  judging.finish();
  return judging.outcomes(side);
}

export const failed = (outcomes) => outcomes.filter(({ status }) => status === "failed").map(({ id }) => id);

export const call = (id, progressToken = id) => ask("tools/call", { name: "t", _meta: { progressToken } }, id);
export const done = (id) => answer({ content: [text] }, id);
export const progress = (progressToken, value = 1) => notify("progress", { progressToken, progress: value });
