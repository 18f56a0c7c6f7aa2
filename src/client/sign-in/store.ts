// Where sign-ins are kept: one private file for each server. docs/reference/sign-in.md describes the format.
import { hash } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import type { JsonObject } from "../../protocol/types.ts";
import { whileLocked } from "../../support/file-lock.ts";
import { isScope } from "../../support/oauth.ts";
import { readText } from "../../support/read-text.ts";
import { replaceFile } from "../../support/replace-file.ts";
import { at, stringAt } from "../message.ts";
import { parseJson } from "../wire.ts";

const VERSION = 1;

/** RFC 8414 2 */
export interface IssuerMetadata extends JsonObject {
  issuer: string;
}

/** Who we are to the issuer. */
export interface OAuthClient {
  id: string;
  /** `none`, `client_secret_basic`, `client_secret_post` or `private_key_jwt`. */
  authMethod: string;
  secret?: string;
  /** In PEM. */
  privateKey?: string;
  /** The user gave its id. Otherwise the issuer made it up for this sign-in. */
  isPreregistered: boolean;
}

export interface Tokens {
  access: string;
  refresh?: string;
  /** Shortly before the access token expires, in ISO 8601. Absent if the issuer did not say. */
  renewAt?: string;
}

export interface SignIn {
  /** The one address that the access token is sent to. */
  server: string;
  resource: string;
  grant: "authorization_code" | "client_credentials";
  /** What was asked for. */
  scopes: string[];
  client: OAuthClient;
  redirectUri?: string;
  assumePkce?: boolean;
  tokens: Tokens;
  /** As it was at sign-in, so that a server cannot later have the refresh token sent somewhere else. */
  issuer: IssuerMetadata;
}

/** A server's address as sign-ins know it. Its WebSocket is the same server. The query is left out, as keys go there. */
export function serverName({ protocol, host, pathname }: URL): string {
  return `${protocol.replace("ws", "http")}//${host}${pathname.replace(/\/$/, "")}`;
}

/** Tokens are kept apart from the user's settings, which people copy between machines and keep in repositories. */
function folder(): string {
  const { BAREWIRE_SIGN_IN_DIR, LOCALAPPDATA, XDG_STATE_HOME } = process.env;
  const state = process.platform === "win32" ? LOCALAPPDATA : XDG_STATE_HOME;
  return BAREWIRE_SIGN_IN_DIR || join(state || join(homedir(), ".local", "state"), "barewire", "sign-ins");
}

function fileOf(server: string): string {
  return join(folder(), `${hash("sha256", server).slice(0, 32)}.json`);
}

function isWhole(content: unknown): content is SignIn {
  const texts = ["server", "resource", "client.id", "client.authMethod", "issuer.issuer"];
  const scopes = at(content, "scopes");
  return (
    texts.every((path) => stringAt(content, ...path.split("."))) &&
    /^[ -~]+$/.test(stringAt(content, "tokens", "access") ?? "") &&
    ["authorization_code", "client_credentials"].includes(stringAt(content, "grant") ?? "") &&
    Array.isArray(scopes) &&
    scopes.every(isScope)
  );
}

async function readFile(file: string): Promise<SignIn | undefined> {
  if (!existsSync(file)) return undefined;
  const text = await readText(file).catch((error: Error) => {
    // Another command may have signed out a moment ago.
    if ((error.cause as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  });
  if (text === undefined) return undefined;
  const content = parseJson(text);
  const version = at(content, "version");
  if (typeof version === "number" && version > VERSION)
    throw new Error(`${file} was written by a newer barewire. Upgrade, or sign in again with barewire login.`);
  if (version !== VERSION || !isWhole(content) || basename(fileOf(content.server)) !== basename(file))
    throw new Error(`${file} is damaged. Sign in again with barewire login.`);
  return content;
}

export function readSignIn(server: string): Promise<SignIn | undefined> {
  return readFile(fileOf(server));
}

/** Every sign-in, with an error in place of each that cannot be read. */
export function listSignIns(): Promise<(SignIn | Error | undefined)[]> {
  const names = existsSync(folder()) ? readdirSync(folder()).filter((name) => /^[\da-f]{32}\.json$/.test(name)) : [];
  return Promise.all(names.map((name) => readFile(join(folder(), name)).catch((error: Error) => error)));
}

export interface SignInFile {
  write(signIn: SignIn): void;
  /** False if there was none. */
  remove(): boolean;
}

/** An issuer that sees a refresh token used twice ends the sign-in, so commands that run at once take turns. */
export function changeSignIn<Result>(server: string, work: (file: SignInFile) => Promise<Result>): Promise<Result> {
  const file = fileOf(server);
  mkdirSync(folder(), { recursive: true, mode: 0o700 });
  return whileLocked(file, () =>
    work({
      write(signIn) {
        // The new file would take over the permissions of the old one.
        if (existsSync(file)) chmodSync(file, 0o600);
        replaceFile(file, `${JSON.stringify({ version: VERSION, ...signIn }, null, 2)}\n`);
      },
      remove() {
        const existed = existsSync(file);
        rmSync(file, { force: true });
        return existed;
      },
    }),
  );
}
