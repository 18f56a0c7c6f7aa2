import { createSqliteServer, rowsSchema } from "barewire/sqlite";
import { serveStdio } from "barewire/stdio";

const { server, database } = await createSqliteServer({ database: ":demo:", name: "shop" });
server.tool("refunds", { description: "The latest refunds.", output: rowsSchema }, (_, context) =>
  database.query("SELECT * FROM orders WHERE status = :s ORDER BY id DESC LIMIT 20", { s: "refunded" }, context),
);
serveStdio(server);
