// Whether what the server sent is a JSON-RPC message at all.
import { isObject } from "../../../client/message.ts";
import type { Side, Transport, WireMessage } from "../../../client/wire.ts";
import type { Check, Problem } from "../tally.ts";
import { fields, quote } from "../values.ts";

const clientLimit = 10 * 1024 * 1024;

function portabilityProblem(text: string): Problem {
  if (/[\u2028\u2029]/.test(text)) return "The message holds a raw line or paragraph separator.";
  if (!/\\ud[89a-f]/i.test(text)) return false;
  for (const [, half] of text.matchAll(/\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)/gi))
    if (half) return `The message holds \\${half}, which is half of a character.`;
  return false;
}

/** A line that is not JSON is usually a log, but the advice for a log would mislead the author of a damaged message. */
function whyNoMessage(line: string): string {
  if (/^\ufeff[[{]/.test(line)) return "starts with a byte order mark, which clients do not expect.";
  if (/^\s*(?:[[\]{}],?\s*$|"[^"]*"\s*:)/.test(line)) return "is a piece of JSON. A message must be on one line.";
  if (/^\s*(?:\[\s*)?\{\s*"/.test(line))
    return "is not whole JSON: it is cut off, damaged, or joined to another message.";
  return "is not a message. Logs belong on stderr.";
}

/** Returns whether there is JSON to look into. */
export function checkText({ text, message, flaw }: WireMessage, transport: Transport, check: Check): boolean {
  if (transport === "stdio") {
    const isLarge =
      flaw === "too-long" || (text.length > clientLimit / 3 && new TextEncoder().encode(text).length > clientLimit);
    check("message-size", isLarge && "The message is over 10 MiB.");
  }
  if (flaw === "too-long") return false;
  check("utf8", flaw === "not-utf8" && "The bytes are not valid UTF-8.");
  if (transport !== "stdio") check("json", message === undefined && `${quote(text)} is not JSON.`);
  else if (message === undefined) check("stdout-only-messages", `${quote(text)} ${whyNoMessage(text)}`);
  else check("stdout-only-messages", flaw === "no-newline" && "The last message has no newline after it.");
  if (message !== undefined) check("portable-text", portabilityProblem(text));
  return message !== undefined;
}

/** Returns what the message was meant to be, if that can be told. A notice is a notification or a request. */
export function checkEnvelope(
  message: unknown,
  check: Check,
  from: Side = "server",
): "notice" | "response" | undefined {
  const { jsonrpc, id, method, params, result, error } = fields(message);
  const hasOutcome = result !== undefined || error !== undefined;
  if (typeof method !== "string" && !hasOutcome && id === undefined) {
    check("envelope", `The ${from} sent ${quote(message)} that is no request, notification or response.`);
    return undefined;
  }
  check("envelope", jsonrpc !== "2.0" && `jsonrpc is ${quote(jsonrpc)}, not "2.0".`);
  if (typeof method === "string" && !hasOutcome) {
    check("envelope", params !== undefined && !isObject(params) && `params is ${quote(params)}, not an object.`);
    return "notice";
  }
  if (!hasOutcome) check("result-or-error", "The response has neither a result nor an error.");
  else if (result !== undefined && error !== undefined)
    check("result-or-error", "The response has both a result and an error.");
  else
    check(
      "result-or-error",
      error === undefined && !isObject(result) && `The result is ${quote(result)}, not an object.`,
    );
  if (error !== undefined && result === undefined) {
    const { code, message: text } = fields(error);
    check("error-object", !Number.isInteger(code) && `error.code is ${quote(code)}, not an integer.`);
    check("error-object", typeof text !== "string" && `error.message is ${quote(text)}, not a string.`);
  }
  return "response";
}
