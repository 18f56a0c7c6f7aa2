// What a transport gives the dispatcher along with a message.
import type { RpcError } from "../protocol/errors.ts";
import type { Revision } from "../protocol/revisions.ts";
import type { ClientCapabilities, LogLevel, MaybePromise } from "../protocol/types.ts";
import type { Caller } from "./api.ts";
import type { InFlight } from "./in-flight.ts";

/** What a legacy client has settled so far. A connection keeps it in memory, HTTP in the session id and the store. */
export interface Session {
  readonly revision: Revision;
  readonly capabilities: ClientCapabilities;
  readonly logLevel: LogLevel | undefined;
  /** Says whose requests a cancellation or an answer may refer to. Without it, nobody's. */
  readonly key: string | undefined;
  initialize(revision: Revision, capabilities: ClientCapabilities): void;
  setLogLevel(level: LogLevel): MaybePromise<void>;
  setSubscribed(uri: string, subscribed: boolean): MaybePromise<void>;
  isSubscribed(uri: string): MaybePromise<boolean>;
}

/** Where a message came from, and where everything that it causes goes. */
export interface Channel {
  readonly session: Session;
  readonly caller: Caller;
  readonly inFlight: InFlight;
  /** Whether anything but the reply can reach the client. */
  readonly canSend: boolean;
  /** A notification or a request, ahead of the reply. */
  send(text: string): void;
  /** Called once for each message: with no text for a notification, a response or a cancelled request. */
  reply(text?: string, error?: RpcError): void;
  congested(): boolean;
  header?(name: string): string | undefined;
  /** Closes the connection but not the call, if the client can come back for the rest. */
  disconnect?(): void;
}
