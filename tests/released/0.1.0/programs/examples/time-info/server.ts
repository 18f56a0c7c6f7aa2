// A tool, a resource and a prompt, with a result that says where it came from and when.
import { createServer } from "barewire";
import * as z from "zod";
import { DEFAULT_ZONE, SOURCE, timeIn, ZONES } from "./clock.ts";

const identity = { name: "time-info", version: "1.0.0" };
const server = createServer(identity);
const input = z.object({ tz: z.enum(ZONES).default(DEFAULT_ZONE).describe("The time zone.") });

server.tool(
  "get_current_time",
  {
    description:
      `Gives the current time in one of ${ZONES.join(", ")}. Use it whenever an answer depends on today's date or ` +
      "the time now. Do not use it for other zones, or to convert a past or future time.",
    input,
    output: z.object({
      timezone: z.enum(ZONES),
      local_time: z.string().describe("YYYY-MM-DD HH:MM:SS"),
      utc_offset: z.string().describe("Such as +08:00"),
      weekday: z.string(),
      source: z.string(),
      fetched_at: z.string().describe("When the clock was read, in UTC"),
    }),
    annotations: { readOnlyHint: true, openWorldHint: false },
  },
  ({ tz }) => timeIn(tz),
);

server.resource(
  "info://server",
  {
    name: "info",
    description: "What this server can do, and where its data comes from.",
    mimeType: "application/json",
  },
  () =>
    JSON.stringify({
      ...identity,
      capabilities: { tools: ["get_current_time"], resources: ["info://server"], prompts: ["time_report"] },
      allowed_timezones: ZONES,
      default_timezone: DEFAULT_ZONE,
      data_source: SOURCE,
    }),
);

server.prompt(
  "time_report",
  {
    description: "A short report of the current time in a zone.",
    input,
    complete: { tz: (typed) => ZONES.filter((zone) => zone.toLowerCase().includes(typed.toLowerCase())) },
  },
  ({ tz }) =>
    `Call get_current_time with tz=${tz}. Report the local time, the weekday and the UTC offset, then the source and ` +
    "when it was read. If the call fails, say so; do not guess the time.",
);

export default server;
