// A legacy session id holds what the client said in `initialize`, so an idle session costs no memory and any replica can
// serve it. Its parts are joined by underscores:
//
//   revision, time of issue, a flag for each kind of input, a random part, extensions, the client's name, a checksum
//
// It is no credential: whoever forges one gains only what `initialize` would have given them.
import { SESSION_LIFE_MS } from "../../../handlers/store/types.ts";
import type { Handshake } from "../../../kernel/channel.ts";
import type { Caller } from "../../../kernel/types.ts";
import { INPUT_KINDS, type InputKind, supportsInput } from "../../../protocol/input-kinds.ts";
import { findRevision, type Revision } from "../../../protocol/revisions.ts";
import type { ClientCapabilities } from "../../../protocol/types.ts";
import { checksum } from "../../../support/host.ts";

const SESSION_ID = /^(([\d-]{10})_(\d{1,16})_[!-~]{1,500})_([a-z\d]+)$/;
const MAX_EXTENSIONS_LENGTH = 400;
/** What the pattern above leaves for the extensions and the client together. */
const MAX_JSON_LENGTH = 456;
const MAX_RECENT = 500;

/** The ids that were read lately. A client sends its id with every request, and need not have it checked each time. */
const recent = new Map<string, { callerId: string; revision: Revision | undefined; expires: number }>();
const inputKinds = Object.keys(INPUT_KINDS) as InputKind[];

/** Gives empty text for what is too long to keep, or nested too deeply to write. */
function encode(value: unknown, maxLength: number): string {
  try {
    const text = value ? encodeURIComponent(JSON.stringify(value)).replaceAll("_", "%5F") : "";
    return text.length <= maxLength ? text : "";
  } catch {
    return "";
  }
}

/** Gives nothing for empty text, or for a forged id. */
function decode(text = ""): object | undefined {
  try {
    return text ? { ...JSON.parse(decodeURIComponent(text)) } : undefined;
  } catch {
    return undefined;
  }
}

export function issueSessionId(caller: Caller, { revision, capabilities, clientInfo }: Handshake): string {
  const flags = inputKinds.map((kind) => +supportsInput(kind, capabilities, revision)).join("");
  const extensions = encode(capabilities.extensions, MAX_EXTENSIONS_LENGTH);
  const { name, version } = Object(clientInfo);
  const client = encode(name && { name, version }, MAX_JSON_LENGTH - extensions.length);
  const body = [revision.version, Date.now(), flags, crypto.randomUUID(), extensions, client].join("_");
  return `${body}_${checksum(caller.id + body)}`;
}

/** The revision of a session that is this caller's, and has not expired. */
export function readSessionId(caller: Caller, id: string): Revision | undefined {
  let known = recent.get(id);
  if (known?.callerId !== caller.id) {
    const [, body, version, issued, sum] = SESSION_ID.exec(id) ?? [];
    if (!body || checksum(caller.id + body) !== sum) return undefined;
    known = { callerId: caller.id, revision: findRevision(version), expires: Number(issued) + SESSION_LIFE_MS };
    if (recent.size >= MAX_RECENT) recent.clear();
    recent.set(id, known);
  }
  return Date.now() < known.expires && !known.revision?.modern ? known.revision : undefined;
}

export function capabilitiesIn(id: string): ClientCapabilities {
  const [, , flags = "", , encoded] = id.split("_");
  const extensions = decode(encoded);
  const capabilities: Record<string, object> = extensions ? { extensions } : {};
  for (const kind of inputKinds.filter((_, index) => flags[index] === "1")) {
    for (const [name, modes] of Object.entries(INPUT_KINDS[kind]))
      capabilities[name] = Object.assign(capabilities[name] ?? {}, modes);
  }
  return capabilities;
}

export function clientInfoIn(id: string): object | undefined {
  return decode(id.split("_").slice(0, -1)[5]);
}
