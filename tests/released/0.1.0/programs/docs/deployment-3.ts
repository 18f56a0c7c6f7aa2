import { context, propagation, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import type { Middleware } from "barewire";

const tracer = trace.getTracer("mcp");

/** Add it with server.use(spans). */
export const spans: Middleware = (call, next) => {
  const name = `${call.method} ${call.params.name ?? ""}`.trim();
  const options = { kind: SpanKind.SERVER, attributes: { "mcp.method.name": call.method } };
  return tracer.startActiveSpan(name, options, propagation.extract(context.active(), call.trace), async (span) => {
    try {
      const result = await next();
      if (result.isError) span.setStatus({ code: SpanStatusCode.ERROR });
      return result;
    } catch (error) {
      span.setStatus({ code: SpanStatusCode.ERROR });
      throw error;
    } finally {
      span.end();
    }
  });
};
