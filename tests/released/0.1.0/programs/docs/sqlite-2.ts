import { createServer } from "barewire";
import { openDatabase } from "barewire/sqlite";

const database = openDatabase("shop.db", { timeoutSeconds: 5 });
const server = createServer({ name: "shop", version: "1.0.0" });
server.onClose(() => database.close());
server.tool("count_orders", { description: "How many orders there are." }, async (_, context) => {
  const [row] = await database.all<{ orders: number }>("SELECT count(*) AS orders FROM orders", {}, context);
  return `${row?.orders} orders`;
});
