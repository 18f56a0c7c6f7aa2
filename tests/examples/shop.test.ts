import { afterAll, expect, test } from "vitest";
import server from "../../examples/shop/server.ts";
import { clientOf } from "./support.ts";

afterAll(() => server.close());

async function rowsOf(client, tool, args) {
  const { rows, truncated } = (await client.callTool(tool, args)).structuredContent;
  expect(truncated).toBe(false);
  return rows;
}
const cents = (rows) => rows.reduce((sum, [, amount]) => sum + Math.round(amount * 100), 0);

test("the declared tools agree with the orders themselves", async () => {
  const client = await clientOf(server);
  const orders = (where) =>
    rowsOf(client, "run_query", { sql: `SELECT id, amount FROM orders WHERE ${where}`, limit: 500 });
  const december = await orders("status = 'paid' AND strftime('%Y-%m', created_at) = '2025-12'");
  expect(await rowsOf(client, "monthly_revenue", { month: "2025-12" })).toEqual([
    ["2025-12", december.length, cents(december) / 100],
  ]);
  expect(await rowsOf(client, "monthly_revenue", { month: "1999-01" })).toEqual([["1999-01", 0, 0]]);

  const top = await rowsOf(client, "top_customers");
  const best = await orders(`status = 'paid' AND customer = '${top[0][0]}'`);
  expect(top[0].slice(1)).toEqual([best.length, cents(best) / 100]);
  expect(top).toEqual(top.toSorted((left, right) => right[2] - left[2]));
  expect(top).toHaveLength(5);

  const ids = (rows) => rows.map(([id]) => id);
  expect(ids(await rowsOf(client, "pending_orders"))).toEqual(ids(await orders("status = 'pending' ORDER BY id")));
});

test("heavy_report logs and reports each month, and a cancelled one does no more", async () => {
  const heard = [];
  const onNotification = ({ params }) => heard.push(params.data ?? `${params.progress}/${params.total}`);
  const client = await clientOf(server, { logLevel: "info", onNotification });
  const settled = [];
  server.use(async (context, next) => {
    const [outcome] = await Promise.allSettled([next()]);
    if (context.method === "tools/call") settled.push(outcome.value?.structuredContent ? "finished" : "stopped");
    return outcome.value ?? Promise.reject(outcome.reason);
  });

  const stop = new AbortController();
  const cancelled = client.callTool("heavy_report", {}, { signal: stop.signal, onProgress: () => stop.abort() });
  await expect(cancelled).rejects.toThrow("abort");
  heard.length = 0;

  const { months } = (await client.callTool("heavy_report", {}, { onProgress() {} })).structuredContent;
  const steps = Array.from({ length: 12 }, (_, index) => `${index + 1}/12`);
  expect(heard).toEqual(["Reporting on 12 months.", ...steps, "The report is done."]);
  expect(settled).toEqual(["stopped", "finished"]);
  const [[, orders, revenue]] = await rowsOf(client, "monthly_revenue", { month: "2025-03" });
  expect(months[2]).toMatchObject({ month: "2025-03", orders, revenue });
});
