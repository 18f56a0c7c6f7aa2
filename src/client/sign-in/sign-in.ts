// basic/authorization, from the client's side. How it works:
//
//   1. The server refuses a request, and its challenge points to its metadata (challenge.ts).
//   2. The metadata names an issuer, whose own metadata names its endpoints (discovery.ts).
//   3. We get a client id, unless the user has one (registration.ts).
//   4. The user approves in a browser, which comes back to us with a code (callback.ts).
//   5. The code buys tokens (issuer.ts), which go into a private file (store.ts).
//   6. Later commands send and renew them (stored-authorizer.ts).
import { calculatePKCECodeChallenge, generateRandomCodeVerifier, generateRandomState } from "oauth4webapi";
import { finishesWithin } from "../../support/wait.ts";
import { arrayAt } from "../message.ts";
import { listenForCallback } from "./callback.ts";
import type { Challenge } from "./challenge.ts";
import { discover } from "./discovery.ts";
import { type Applicant, grantClientCredentials, redeemCode, revokeTokens } from "./issuer.ts";
import { permittedUrl } from "./network.ts";
import { type GivenClient, preregisteredClient, registerClient } from "./registration.ts";
import { changeSignIn, type OAuthClient, readSignIn, type SignIn } from "./store.ts";

const APPROVAL_MINUTES = 10;

export interface SignInOptions {
  /** Shows the issuer's page to the user. */
  openPage(url: string): void;
  /** In place of those that the server suggests. */
  scopes?: string[];
  /** Without it, we register a client. */
  client?: GivenClient;
  /** The only issuer to deal with. */
  issuer?: string;
  grant?: SignIn["grant"];
  redirectUri?: string;
  /** Goes on with an issuer that has PKCE but does not say so. */
  assumePkce?: boolean;
}

/** The options that would make this sign-in again, apart from its scopes. */
export function optionsOf({ client, issuer, grant, redirectUri, assumePkce }: SignIn): Partial<SignInOptions> {
  // A client id means something only to the issuer that gave it, unless it is the address of a metadata document.
  const isPortable = client.authMethod === "none" && client.id.startsWith("https://");
  const given = client.isPreregistered && { client, issuer: isPortable ? undefined : issuer.issuer };
  return { ...given, grant, redirectUri, assumePkce };
}

async function approveInBrowser(
  request: Omit<Applicant, "client">,
  given: OAuthClient | undefined,
  options: SignInOptions,
): Promise<SignIn> {
  const { server, issuer, resource, scopes } = request;
  const page = permittedUrl(server, "issuer's authorization_endpoint", issuer.authorization_endpoint);
  if (!options.assumePkce && !arrayAt(issuer, "code_challenge_methods_supported").includes("S256"))
    throw new Error(
      `The issuer ${issuer.issuer} does not say that it supports PKCE with S256. If you know that it does, add --assume-pkce.`,
    );
  const [state, verifier] = [generateRandomState(), generateRandomCodeVerifier()];
  const { redirectUri, parameters, close } = await listenForCallback(state, options.redirectUri);
  try {
    // By itself, offline_access would take the place of the scopes that the issuer grants by default.
    const staysSignedIn = scopes.length > 0 && arrayAt(issuer, "scopes_supported").includes("offline_access");
    const asked = [...new Set(staysSignedIn ? [...scopes, "offline_access"] : scopes)];
    const client = given ?? (await registerClient(server, issuer, redirectUri, asked));
    const query = {
      response_type: "code",
      client_id: client.id,
      redirect_uri: redirectUri,
      resource,
      scope: asked.join(" "),
      // OpenID Connect Core 11: a client that the issuer has no arrangement with gets offline access only by consent.
      prompt: staysSignedIn && !given && "consent",
      state,
      code_challenge: await calculatePKCECodeChallenge(verifier),
      code_challenge_method: "S256",
    };
    for (const [name, value] of Object.entries(query)) if (value) page.searchParams.set(name, value);
    options.openPage(page.href);
    if (!(await finishesWithin(parameters, APPROVAL_MINUTES * 60_000)))
      throw new Error(`The sign-in was not finished within ${APPROVAL_MINUTES} minutes.`);
    const applicant = { ...request, client };
    const tokens = await redeemCode(applicant, { parameters: await parameters, redirectUri, state, verifier });
    return { ...applicant, tokens };
  } finally {
    close();
  }
}

/** Signs in to `server`, which `serverName` gave, and stores the result in place of any earlier one. */
export async function signIn(server: string, challenge: Challenge, options: SignInOptions): Promise<SignIn> {
  const { client: given, grant = "authorization_code", redirectUri, assumePkce } = options;
  const { resource, issuer, scopes } = await discover(server, challenge, options.issuer);
  // Otherwise the server could name an issuer of its own, and be sent the secret.
  if ((given?.secret || given?.privateKey) && options.issuer === undefined)
    throw new Error(
      `${server} names the issuer ${issuer.issuer}. If the client is registered there, confirm that with --issuer.`,
    );
  const client = given && preregisteredClient(issuer, given);
  const request = { server, resource, grant, scopes: options.scopes ?? scopes, redirectUri, assumePkce, issuer };
  const result =
    grant === "client_credentials" && client
      ? { ...request, client, tokens: await grantClientCredentials({ ...request, client }) }
      : await approveInBrowser(request, client, options);
  await changeSignIn(server, async (file) => file.write(result));
  return result;
}

/** Forgets a sign-in whatever happens. `notRevoked` says why the issuer may still honour its tokens. */
export function signOut(server: string): Promise<{ wasSignedIn: boolean; notRevoked?: string }> {
  return changeSignIn(server, async (file) => {
    let notRevoked: string | undefined;
    try {
      const stored = await readSignIn(server);
      if (stored?.issuer.revocation_endpoint) await revokeTokens(stored);
      else if (stored) notRevoked = "The issuer has no way to revoke them.";
    } catch (error) {
      notRevoked = (error as Error).message;
    }
    return { wasSignedIn: file.remove(), notRevoked };
  });
}
