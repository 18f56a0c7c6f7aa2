import type { Authorizer, ResponseHead } from "../client/authorizer.ts";
import { Client } from "../client/client.ts";
import { readChallenge } from "../client/sign-in/challenge.ts";
import { optionsOf, type SignInOptions, signIn } from "../client/sign-in/sign-in.ts";
import { listSignIns, readSignIn, type SignIn } from "../client/sign-in/store.ts";
import { httpTarget } from "../client/targets/http.ts";
import { isScope, secureUrl } from "../support/oauth.ts";
import { Secrets } from "../support/secrets.ts";
import { safeLine } from "../support/terminal.ts";
import { defineCommand, type FlagValues } from "./command.ts";
import { readSecret } from "./read-secret.ts";
import { openSignInPage, readServer } from "./target.ts";

const flags = {
  scope: {
    value: "SCOPE",
    multiple: true,
    help: "Ask for this scope, not those that the server suggests (repeatable)",
  },
  "client-id": { value: "ID", help: "Use this client, which you have registered with the issuer" },
  issuer: { value: "URL", help: "Deal only with this issuer. Needed with a client's secret or key" },
  "client-credentials": { help: "Sign in as the client itself, without a browser, as in CI" },
  "redirect-uri": { value: "URL", help: "Where the browser comes back to (default http://127.0.0.1:PORT/callback)" },
  "assume-pkce": { help: "Go on although the issuer does not say that it supports PKCE" },
  list: { help: "List the servers that you are signed in to" },
} as const;

/** The 401 that a client meets when it connects and lists the tools, if it meets one. */
async function firstRefusal(url: URL, token?: string): Promise<ResponseHead | undefined> {
  let refusal: ResponseHead | undefined;
  let failure: unknown;
  let wasAnswered = false;
  const authorizer: Authorizer = {
    async authorize(send) {
      const head = await send(token);
      wasAnswered = true;
      if (head.status === 401) refusal ??= head;
      return head;
    },
  };
  try {
    const client = await Client.connect(httpTarget(url, { authorizer }));
    await client.request("tools/list").finally(() => client.close());
  } catch (error) {
    failure = error;
  }
  if (!wasAnswered) throw failure;
  return refusal;
}

async function readOptions(given: FlagValues<typeof flags>, earlier: SignIn | undefined): Promise<SignInOptions> {
  const id = given["client-id"];
  const scopes = given.scope?.flatMap((list) => list.trim().split(/\s+/));
  if (scopes && !scopes.every(isScope)) throw new Error("--scope takes a word without quotes, such as orders:read.");
  // Signing in again needs no flags: the client that was given last time is used again.
  const remembered = id === undefined && earlier ? optionsOf(earlier) : {};
  const isOtherIssuer =
    remembered.issuer !== undefined && given.issuer !== undefined && given.issuer !== remembered.issuer;
  const options: SignInOptions = { ...(!isOtherIssuer && remembered), scopes, openPage: openSignInPage };
  if (id !== undefined) {
    const [secret, privateKey] = [await readSecret("BAREWIRE_CLIENT_SECRET"), await readSecret("BAREWIRE_CLIENT_KEY")];
    if (!id.trim()) throw new Error("--client-id is empty.");
    if (secret && privateKey) throw new Error("Set BAREWIRE_CLIENT_SECRET or BAREWIRE_CLIENT_KEY, not both.");
    options.client = { id: id.trim(), secret, privateKey };
  }
  if (given["client-credentials"]) {
    if (!options.client?.secret && !options.client?.privateKey)
      throw new Error("--client-credentials needs --client-id, and BAREWIRE_CLIENT_SECRET or BAREWIRE_CLIENT_KEY.");
    options.grant = "client_credentials";
  }
  options.issuer = given.issuer ?? options.issuer;
  options.redirectUri = given["redirect-uri"] ?? options.redirectUri;
  options.assumePkce = given["assume-pkce"] ?? options.assumePkce;
  return options;
}

function describe({ server, issuer, scopes }: SignIn): string {
  return safeLine(`${server} through ${issuer.issuer}${scopes.length > 0 ? `, asking for ${scopes.join(" ")}` : ""}`);
}

async function list(): Promise<0> {
  const lines = (await listSignIns()).flatMap((each) =>
    each instanceof Error ? each.message : each ? describe(each) : [],
  );
  if (lines.length > 0) console.log(lines.sort().join("\n"));
  else console.error("You are not signed in to any server.");
  return 0;
}

export default defineCommand({
  usage: "login (URL [options] | --list)",
  description:
    "Signs in to a server that uses OAuth. The commands that connect to it then send the token, and renew it. The token\n" +
    "is kept in a private file, under $BAREWIRE_SIGN_IN_DIR if that is set. A registered client's secret is read from\n" +
    "$BAREWIRE_CLIENT_SECRET, or its private key from $BAREWIRE_CLIENT_KEY. Add _FILE to either name to give a file.\n" +
    "Exit status: 0 if you are signed in, 1 if the server refuses the new token, 2 if there is no new token.",
  example: "barewire login https://mcp.example.com/mcp",
  flags,
  async run({ flags: given, positionals }) {
    if (given.list) return list();
    const secrets = new Secrets();
    const { url, server } = readServer(positionals, secrets);
    secureUrl("address of a server that is sent tokens", server);
    // Signing in again is the remedy for a file that cannot be read.
    const options = await readOptions(given, await readSignIn(server).catch(() => undefined));
    secrets.add("secret", options.client?.secret ?? "");
    const challenge = readChallenge((await firstRefusal(url))?.challenge);
    const result = await signIn(server, challenge, options).catch((error: Error) => {
      throw new Error(secrets.hide(error.message));
    });
    if (await firstRefusal(url, result.tokens.access)) {
      console.error(`The issuer gave a token, but ${server} refuses it. The server's log may say why.`);
      return 1;
    }
    console.error(`Signed in to ${describe(result)}.`);
    return 0;
  },
});
