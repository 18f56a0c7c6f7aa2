// Every message that the server sends in the fixtures, against its own method's definition in the official schema.
import { readFileSync } from "node:fs";
import Ajv from "ajv";
import Ajv2020 from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { replay } from "barewire/testing";
import { expect, test } from "vitest";
import { shared } from "../support/paths.ts";
import { appliesTo, fixtures, withServer } from "./corpus.ts";

function load(revision) {
  const schema = JSON.parse(readFileSync(`${shared}mcp-schema/${revision}.json`, "utf8"));
  const section = schema.$defs ? "$defs" : "definitions";
  const definitions = schema[section];
  const ajv = addFormats(new (schema.$defs ? Ajv2020 : Ajv)({ strict: false })).addSchema(schema, "mcp");
  return {
    has: (name) => name in definitions,
    nameOf: (method) => Object.keys(definitions).find((name) => definitions[name].properties?.method?.const === method),
    errorOf: (code) =>
      Object.keys(definitions).find((name) => JSON.stringify(definitions[name]).includes(`"const":${code}`)),
    isEnvelope: (name) => "jsonrpc" in definitions[name].properties,
    faults(name, value) {
      const validate = ajv.getSchema(`mcp#/${section}/${name}`);
      return validate(value) ? [] : [`${name}: ${ajv.errorsText(validate.errors)} in ${JSON.stringify(value)}`];
    },
  };
}

const schemas = Object.fromEntries(
  [...new Set(fixtures.map(({ revision }) => revision))].map((name) => [name, load(name)]),
);
const emptyResults = ["ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"];

function errorFaults(schema, message) {
  // The schemas before 2025-11-25 have no error without an id. JSON-RPC, which they defer to, says null; and the body
  // of an HTTP refusal may have none.
  const current = schema.has("JSONRPCErrorResponse");
  const envelope = schema.faults(
    current ? "JSONRPCErrorResponse" : "JSONRPCError",
    current ? message : { ...message, id: message.id ?? 0 },
  );
  const own = schema.errorOf(message.error.code);
  return own ? [...envelope, ...schema.faults(own, schema.isEnvelope(own) ? message : message.error)] : envelope;
}

function resultName(schema, method, { resultType }) {
  if (resultType === "input_required") return "InputRequiredResult";
  // Tasks is an extension, which the core schema knows only as a result.
  if (resultType === "task" || method.startsWith("tasks/")) return "Result";
  return emptyResults.includes(method) ? "EmptyResult" : schema.nameOf(method).replace(/Request$/, "Result");
}

function faultsOf(schema, message, request) {
  if (message.error) return errorFaults(schema, message);
  const own = message.method
    ? schema.faults(schema.nameOf(message.method), message)
    : schema.faults(resultName(schema, request.method, message.result), message.result);
  return [...schema.faults("JSONRPCMessage", message), ...own];
}

test.each(fixtures)("$name", async (fixture) => {
  const events = [];
  const transport = ["memory", "http", "stdio"].find((candidate) => appliesTo(fixture, candidate));
  await withServer(transport, (server) => replay(fixture.path, server, { onEvent: (event) => events.push(event) }));
  const requests = new Map();
  let negotiated: string;
  const verdicts = [];
  for (const { from, message } of events) {
    for (const member of [message ?? []].flat()) {
      if (from === "client") {
        if (member.method) requests.set(member.id, member);
        continue;
      }
      const request = member.method ? undefined : requests.get(member.id);
      negotiated = member.result?.protocolVersion ?? negotiated;
      const declared = request?.params?._meta?.["io.modelcontextprotocol/protocolVersion"];
      verdicts.push(faultsOf(schemas[declared] ?? schemas[negotiated ?? fixture.revision], member, request));
    }
  }
  expect(verdicts.length).toBeGreaterThan(0);
  expect(verdicts.flat()).toEqual([]);
});

test("the schemas do reject a wrong result, notification and error", () => {
  const schema = schemas["2026-07-28"];
  const reply = { jsonrpc: "2.0", id: 1 };
  expect(faultsOf(schema, { ...reply, result: { resultType: "complete" } }, { method: "tools/list" })).toHaveLength(1);
  expect(faultsOf(schema, { jsonrpc: "2.0", method: "notifications/progress", params: {} }, undefined)).toHaveLength(1);
  expect(faultsOf(schema, { ...reply, error: { code: -32022, message: "" } }, undefined)).toHaveLength(1);
});
