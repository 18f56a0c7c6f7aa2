// Finding a server's era. 2026-07-28 basic/versioning, Backward Compatibility.
import { UNSUPPORTED_VERSION } from "../protocol/errors.ts";
import { findRevision, NEWEST, VERSIONS } from "../protocol/revisions.ts";
import type { ClientCapabilities, Implementation, JsonObject } from "../protocol/types.ts";
import { finishesWithin } from "../support/wait.ts";
import type { Channel, Reply } from "./channel.ts";
import { arrayAt, at, stringAt } from "./message.ts";
import type { Requester } from "./rounds.ts";

/** The part of the client that opening a conversation needs. */
interface Client extends Requester {
  readonly info: Implementation;
  readonly capabilities: ClientCapabilities;
  readonly channel: Channel;
  revision: string | undefined;
  greeting: JsonObject;
  reopen(): Promise<void>;
  request(method: string, params?: JsonObject): Promise<JsonObject>;
  notify(method: string): Promise<void>;
}

export const modernRevision: string = NEWEST.version;
/** Newest first. */
const legacyRevisions: readonly string[] = VERSIONS.filter((version) => !findRevision(version)?.modern);
/** Some legacy servers never answer a method that they do not know. */
const probeMs = 2000;

export async function openConversation(client: Client, wanted: string | undefined): Promise<void> {
  if (wanted === undefined) return detect(client);
  if (wanted === "modern" || wanted === modernRevision) return acceptDiscovery(client, await discover(client));
  if (wanted !== "legacy" && !legacyRevisions.includes(wanted))
    throw new Error(
      `Unknown revision ${wanted}. Use modern, legacy, ${[modernRevision, ...legacyRevisions].join(", ")}.`,
    );
  await initialize(client, wanted === "legacy" ? undefined : wanted);
  if (wanted !== "legacy" && client.revision !== wanted)
    throw new Error(`The server does not speak ${wanted}: it offers ${client.revision}.`);
}

async function detect(client: Client): Promise<void> {
  const probe = discover(client);
  // On stdio a silent server may only be slow to start, so the probe is left open while `initialize` is tried.
  if (client.channel.overHttp || (await finishesWithin(probe, probeMs))) {
    const reply = await probe;
    if (isModern(reply)) return acceptDiscovery(client, reply);
    if (reply.timedOut && client.channel.overHttp) client.resultOf("server/discover", reply);
  }
  try {
    if (!client.channel.ended) {
      await initialize(client);
      return await preferModern(client, probe);
    }
  } catch (error) {
    if ((await finishesWithin(probe, 0)) && isModern(await probe)) return acceptDiscovery(client, await probe);
    if (!client.channel.ended) throw error;
  }
  // Some legacy servers exit when their first message is not `initialize`.
  await client.reopen();
  await initialize(client);
}

/** A server that was only slow to start has answered both openings. Some then keep to the era of the second. */
async function preferModern(client: Client, probe: Promise<Reply>): Promise<void> {
  if (!(await finishesWithin(probe, 0)) || !isModern(await probe)) return;
  const settled = client.revision;
  const reply = await discover(client, probeMs);
  client.revision = settled;
  if (isModern(reply)) acceptDiscovery(client, reply);
}

async function discover(client: Client, timeoutMs?: number): Promise<Reply> {
  client.revision = modernRevision;
  const reply = await client.send("server/discover", undefined, { timeoutMs });
  // A server that refuses a revision lists those that it has. Ours may be among them while its replicas are upgraded.
  const error = at(reply.message, "error");
  const isOffered =
    at(error, "code") === UNSUPPORTED_VERSION && arrayAt(error, "data", "supported").includes(modernRevision);
  return isOffered && client.revision === modernRevision
    ? client.send("server/discover", undefined, { timeoutMs })
    : reply;
}

function isModern({ message }: Reply): boolean {
  return arrayAt(message, "result", "supportedVersions").includes(modernRevision);
}

function acceptDiscovery(client: Client, reply: Reply): void {
  client.greeting = client.resultOf("server/discover", reply);
  client.revision = modernRevision;
}

/** The legacy handshake. The client is left speaking whichever revision the server chose. */
async function initialize(client: Client, protocolVersion: string | undefined = legacyRevisions[0]): Promise<void> {
  client.revision = undefined;
  const { capabilities, info: clientInfo } = client;
  client.greeting = await client.request("initialize", { protocolVersion, capabilities, clientInfo });
  const offered = stringAt(client.greeting, "protocolVersion");
  if (offered === undefined || !legacyRevisions.includes(offered))
    throw new Error(
      `initialize failed: the server offers ${offered ?? "no revision"}, which this client does not speak.`,
    );
  client.revision = offered;
  await client.notify("notifications/initialized");
  // Servers may put their questions, and do put their change notifications, on this stream.
  if (client.channel.headers.sessionId !== undefined)
    await client.channel.ask(undefined, { http: { method: "GET" }, timeoutMs: 250 }).reply;
}
