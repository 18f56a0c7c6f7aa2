import { expect, test } from "vitest";
import { timeIn } from "../../examples/time-info/clock.ts";
import server from "../../examples/time-info/server.ts";
import { clientOf } from "./support.ts";

test.each([
  ["Asia/Shanghai", "2025-12-31T16:00:00.000Z", "2026-01-01 00:00:00", "+08:00", "Thursday"],
  ["UTC", "2025-12-31T16:00:00.000Z", "2025-12-31 16:00:00", "+00:00", "Wednesday"],
  ["America/New_York", "2025-03-09T06:59:59.000Z", "2025-03-09 01:59:59", "-05:00", "Sunday"],
  ["America/New_York", "2025-03-09T07:00:00.000Z", "2025-03-09 03:00:00", "-04:00", "Sunday"],
])("%s at %s", (timezone, fetched_at, local_time, utc_offset, weekday) => {
  expect(timeIn(timezone, new Date(fetched_at))).toMatchObject({
    timezone,
    local_time,
    utc_offset,
    weekday,
    fetched_at,
  });
});

test("the zone defaults to Shanghai, and another is refused with the choices", async () => {
  const client = await clientOf(server);
  expect((await client.callTool("get_current_time")).structuredContent.timezone).toBe("Asia/Shanghai");
  expect((await client.getPrompt("time_report")).messages[0].content.text).toContain("tz=Asia/Shanghai");
  expect(await client.callTool("get_current_time", { tz: "Europe/Paris" })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("America/New_York") }],
  });
});
