import { once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { clientOf, forecast, startOpenMeteo } from "./support.ts";

const berlin = { latitude: 52.52, longitude: 13.41 };
const answer = (status, body) => (response) =>
  response.writeHead(status).end(typeof body === "string" ? body : JSON.stringify(body));

/** A new server each time, as the breaker remembers. */
async function start(respond) {
  const upstream = await startOpenMeteo();
  onTestFinished(upstream.close);
  if (respond) upstream.respond = respond;
  vi.resetModules().stubEnv("OPEN_METEO_URL", `${upstream.url}?apikey=k`);
  const client = await clientOf((await import("../../examples/weather/server.ts")).default);
  const call = (args = berlin, options = {}) => client.callTool("get_forecast", args, options);
  const failure = async (args) => {
    const { isError, content } = await call(args);
    expect(isError).toBe(true);
    return content[0].text;
  };
  return { upstream, call, failure };
}

test("gives hourly temperatures with their unit and zone", async () => {
  const { upstream, call } = await start();
  expect((await call()).structuredContent).toMatchObject({
    timezone: "Europe/Berlin",
    unit: "°C",
    hourly: [{ time: "2025-07-01T00:00", temperature: 13.5 }, { temperature: 0 }, { temperature: null }],
  });
  expect(upstream.requests).toEqual([
    "/v1/forecast?apikey=k&latitude=52.52&longitude=13.41&hourly=temperature_2m&timezone=auto",
  ]);
});

test("coordinates out of range are never sent", async () => {
  const { upstream, failure } = await start();
  expect(await failure({ latitude: 90.1, longitude: 0 })).toContain("latitude");
  expect(await failure({ latitude: 0, longitude: -181 })).toContain("longitude");
  expect(upstream.requests).toEqual([]);
});

test.each([
  ["too many requests (Minutely limit.)", answer(429, { error: true, reason: "Minutely limit." })],
  ["unavailable (HTTP 502)", answer(502, "<html>Bad gateway</html>")],
  ["not a forecast", answer(200, "<html>Sign in</html>")],
  ["not a forecast", answer(200, { ...forecast, hourly: { time: ["2025-07-01T00:00"], temperature_2m: [] } })],
  ["cannot be reached", (response) => response.destroy()],
])("says %s, and after five of those stops asking", async (message, respond) => {
  const { upstream, failure } = await start(respond);
  for (let count = 0; count < 5; count++) expect(await failure()).toContain(message);
  expect(await failure()).toContain("Open-Meteo is failing, so it was not called.");
  expect(upstream.requests).toHaveLength(5);
});

test("a 400 gives its reason, and never opens the breaker", async () => {
  const { failure } = await start(answer(400, { error: true, reason: "No data for this place" }));
  for (let count = 0; count < 7; count++)
    expect(await failure()).toBe("Open-Meteo refused the request: No data for this place");
});

test("a cancelled call hangs up, and never opens the breaker", async () => {
  const { upstream, call } = await start();
  const healthy = upstream.respond;
  for (let count = 0; count < 5; count++) {
    const stop = new AbortController();
    let closed;
    upstream.respond = (response) => {
      closed = once(response, "close");
      stop.abort();
    };
    await expect(call(berlin, { signal: stop.signal })).rejects.toThrow("abort");
    await closed;
  }
  upstream.respond = healthy;
  expect((await call()).structuredContent.unit).toBe("°C");
});
