// A legacy session id describes itself, so an idle session costs no memory and any replica can serve it.
// It is no credential: whoever forges one gains only what `initialize` would have given them.
import type { Caller } from "../../handlers/api.ts";
import { ABILITIES, type Ability, isAble } from "../../protocol/abilities.ts";
import { isObject } from "../../protocol/json.ts";
import { findRevision, type Revision } from "../../protocol/revisions.ts";
import type { ClientCapabilities } from "../../protocol/types.ts";

export const SESSION_LIFE_MS: number = 30 * 24 * 3_600_000;
const MAX_EXTENSIONS_LENGTH = 400;
const SESSION_ID = /^(([\d-]{10})_(\d{1,16})_[!-~]{1,500})_([a-z\d]+)$/;

/** FNV-1a. It tells a garbled id, or another caller's, from a good one. */
function checksum(caller: Caller, body: string): string {
  let hash = 0x811c9dc5;
  for (const text of [caller.id, body]) {
    for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  }
  return (hash >>> 0).toString(36);
}

const abilities = Object.keys(ABILITIES) as Ability[];

/** revision, time of issue, a flag for each ability, the random part, the client's extensions, and a checksum. */
export function issueSessionId(caller: Caller, revision: Revision, capabilities: ClientCapabilities): string {
  const flags = abilities.map((ability) => +isAble(ability, capabilities, revision)).join("");
  const body = [
    revision.version,
    Date.now(),
    flags,
    crypto.randomUUID(),
    encodeExtensions(capabilities.extensions),
  ].join("_");
  return `${body}_${checksum(caller, body)}`;
}

/** The revision of a session that is this caller's, and has not expired. */
export function readSessionId(caller: Caller, id: string): Revision | undefined {
  const [, body, version, issued, sum] = SESSION_ID.exec(id) ?? [];
  if (!body || checksum(caller, body) !== sum) return undefined;
  const revision = findRevision(version);
  return Date.now() - Number(issued) < SESSION_LIFE_MS && !revision?.modern ? revision : undefined;
}

export function capabilitiesIn(id: string): ClientCapabilities {
  const [, , flags = "", , extensions] = id.split("_");
  const capabilities: Record<string, object> = extensions ? { extensions: decodeExtensions(extensions) } : {};
  for (const ability of abilities.filter((_, index) => flags[index] === "1")) {
    for (const [name, modes] of Object.entries(ABILITIES[ability])) {
      capabilities[name] = { ...capabilities[name], ...modes };
    }
  }
  return capabilities;
}

/** Gives nothing for what is too long to keep, or nested too deeply to write. */
function encodeExtensions(extensions: unknown): string {
  try {
    const text = isObject(extensions) ? encodeURIComponent(JSON.stringify(extensions)).replaceAll("_", "%5F") : "";
    return text.length <= MAX_EXTENSIONS_LENGTH ? text : "";
  } catch {
    return "";
  }
}

function decodeExtensions(text: string): object {
  try {
    return { ...JSON.parse(decodeURIComponent(text)) };
  } catch {
    // The id was forged.
    return {};
  }
}
