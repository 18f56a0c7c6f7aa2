// The forecast API (open-meteo.com/en/docs), with each way that it can fail turned into words for the model.
import { ToolError } from "barewire";
import { circuitBreaker } from "barewire/guards";
import * as z from "zod";

const TIMEOUT_SECONDS = 10;

const Forecast = z.object({
  latitude: z.number(),
  longitude: z.number(),
  timezone: z.string(),
  utc_offset_seconds: z.number(),
  hourly_units: z.object({ temperature_2m: z.string() }),
  hourly: z
    .object({ time: z.array(z.string()), temperature_2m: z.array(z.number().nullable()) })
    .refine(({ time, temperature_2m }) => time.length === temperature_2m.length),
});
const Refusal = z.object({ reason: z.string() });

/** The service's fault and not the request's, so it counts towards opening the breaker. */
class Outage extends ToolError {
  constructor(problem: string) {
    super(`Open-Meteo ${problem}. Try again later, and do not guess the forecast.`);
  }
}

async function download(url: URL, cancellation: AbortSignal): Promise<{ status: number; body: unknown }> {
  const timeout = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  try {
    const response = await fetch(url, { signal: AbortSignal.any([cancellation, timeout]) });
    // A gateway's error page is not JSON.
    const body = await response.json().catch((error) => (error instanceof SyntaxError ? null : Promise.reject(error)));
    return { status: response.status, body };
  } catch {
    cancellation.throwIfAborted();
    throw new Outage(timeout.aborted ? `did not answer within ${TIMEOUT_SECONDS} s` : "cannot be reached");
  }
}

async function fetchForecast(url: URL, signal: AbortSignal): Promise<z.infer<typeof Forecast>> {
  const { status, body } = await download(url, signal);
  const reason = Refusal.safeParse(body).data?.reason.slice(0, 300) ?? "no reason given";
  if (status === 400) throw new ToolError(`Open-Meteo refused the request: ${reason}`);
  if (status === 429) throw new Outage(`has had too many requests (${reason})`);
  if (status !== 200) throw new Outage(`is unavailable (HTTP ${status})`);
  const forecast = Forecast.safeParse(body);
  if (!forecast.success) throw new Outage("sent something that is not a forecast");
  return forecast.data;
}

export function openMeteo(endpoint: URL) {
  const breaker = circuitBreaker({ name: "Open-Meteo", isFailure: (error) => error instanceof Outage });
  return async (latitude: number, longitude: number, signal: AbortSignal) => {
    const url = new URL(endpoint);
    const query = { latitude, longitude, hourly: "temperature_2m", timezone: "auto" };
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, String(value));
    const { hourly, hourly_units, ...place } = await breaker(() => fetchForecast(url, signal));
    return {
      ...place,
      unit: hourly_units.temperature_2m,
      hourly: hourly.time.map((time, index) => ({ time, temperature: hourly.temperature_2m[index] ?? null })),
      source: "Open-Meteo.com (CC BY 4.0)",
    };
  };
}
