// A tool in front of someone else's HTTP API.
import { createServer } from "barewire";
import * as z from "zod";
import { openMeteo } from "./open-meteo.ts";

const endpoint = process.env.OPEN_METEO_URL || "https://api.open-meteo.com/v1/forecast";
if (!/^https?:\/\//i.test(endpoint)) throw new Error("OPEN_METEO_URL must start with http:// or https://.");
const forecast = openMeteo(new URL(endpoint));

const server = createServer({ name: "weather", version: "1.0.0" });

server.tool(
  "get_forecast",
  {
    description:
      "Gives the hourly temperature at a place for seven days, starting today. Use it for a forecast when you know " +
      "the coordinates. Do not use it for past weather, rain or wind, or to find a place by its name.",
    input: z.object({
      latitude: z.number().min(-90).max(90).describe("Degrees; south is negative."),
      longitude: z.number().min(-180).max(180).describe("Degrees; west is negative."),
    }),
    output: z.object({
      latitude: z.number().describe("Of the forecast's grid cell, which may be a few kilometres away."),
      longitude: z.number(),
      timezone: z.string().describe("The place's zone, which the times are in."),
      utc_offset_seconds: z.number(),
      unit: z.string(),
      hourly: z.array(z.object({ time: z.string(), temperature: z.number().nullable() })),
      source: z.string(),
    }),
    annotations: { readOnlyHint: true, openWorldHint: true },
  },
  ({ latitude, longitude }, { signal }) => forecast(latitude, longitude, signal),
);

export default server;
