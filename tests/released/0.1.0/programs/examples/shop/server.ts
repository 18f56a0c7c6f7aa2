// A database server from a config, shop.yaml, with one more tool in code.
import { createSqliteServer } from "barewire/sqlite";
import * as z from "zod";

const { server, database } = await createSqliteServer({ config: new URL("shop.yaml", import.meta.url) });

const Month = z.object({
  month: z.string(),
  orders: z.number(),
  revenue: z.number(),
  above_average: z.number().describe("Orders larger than their customer's average paid order."),
});

const MONTHS = "SELECT DISTINCT substr(created_at, 1, 7) AS month FROM orders ORDER BY month";
const ONE_MONTH = `
  SELECT :month AS month, count(*) AS orders, round(total(amount), 2) AS revenue,
    total(amount > (SELECT avg(amount) FROM orders WHERE customer = this.customer AND status = 'paid')) AS above_average
  FROM orders AS this
  WHERE status = 'paid' AND substr(created_at, 1, 7) = :month`;

server.tool(
  "heavy_report",
  {
    description:
      "Goes through every month, comparing each paid order with its customer's average. Use it for a review of the " +
      "whole year. Do not use it for one month: monthly_revenue is much quicker.",
    output: z.object({ months: z.array(Month) }),
    annotations: { readOnlyHint: true, openWorldHint: false },
  },
  async (_, { log, progress, signal }) => {
    // With the signal, a cancellation stops the query that is running and ends the loop.
    const wanted = await database.all<{ month: string }>(MONTHS, {}, { signal });
    log("info", `Reporting on ${wanted.length} months.`);
    const months: z.infer<typeof Month>[] = [];
    for (const { month } of wanted) {
      months.push(...(await database.all<z.infer<typeof Month>>(ONE_MONTH, { month }, { signal })));
      progress(months.length, wanted.length, month);
    }
    log("info", "The report is done.");
    return { months };
  },
);

export default server;
