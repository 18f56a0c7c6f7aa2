export { type AuditLine, type AuditLog, type AuditOptions, audit } from "./audit/audit.ts";
export type { AuditSink } from "./audit/journal.ts";
export { type Breaker, type BreakerOptions, circuitBreaker } from "./breaker.ts";
