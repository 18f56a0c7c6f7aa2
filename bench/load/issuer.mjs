// An OAuth issuer on the loopback address. It gives any client a JWT, and vouches for any opaque token.
import { once } from "node:events";
import { createServer } from "node:http";

export async function startIssuer(resource) {
  const { exportJWK, generateKeyPair, SignJWT } = await import("jose");
  const { publicKey, privateKey } = await generateKeyPair("RS256");
  const site = createServer((request, response) => {
    request.resume();
    response.setHeader("content-type", "application/json").end(JSON.stringify(answers[request.url] ?? metadata));
  });
  await once(site.listen(0, "127.0.0.1").unref(), "listening");

  const issuer = `http://127.0.0.1:${site.address().port}`;
  const claims = { iss: issuer, aud: resource, sub: "bench", scope: "sums", exp: Math.round(Date.now() / 1000) + 3600 };
  const jwt = await new SignJWT(claims).setProtectedHeader({ alg: "RS256" }).sign(privateKey);
  const metadata = {
    issuer,
    jwks_uri: `${issuer}/keys`,
    token_endpoint: `${issuer}/token`,
    introspection_endpoint: `${issuer}/introspect`,
  };
  const answers = {
    "/keys": { keys: [await exportJWK(publicKey)] },
    "/token": { access_token: jwt, token_type: "Bearer", expires_in: 3600 },
    "/introspect": { active: true, ...claims },
  };
  return { issuer, jwt };
}
