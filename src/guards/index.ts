export { type AuditLine, type AuditLog, type AuditOptions, audit } from "./audit/audit.ts";
export type { AuditSink } from "./audit/journal.ts";
export { bearerAuth, type Verifier } from "./auth/bearer.ts";
export { keyFile } from "./auth/key-file.ts";
export { type ApiKey, apiKeys, createKey, staticToken } from "./auth/keys.ts";
export { type OAuthOptions, oauth } from "./auth/oauth.ts";
export { type Breaker, type BreakerOptions, circuitBreaker } from "./breaker.ts";
export { type LimitOptions, limit } from "./limits.ts";
export type { RateOptions } from "./rate.ts";
