// biome-ignore-all lint/suspicious/noTemplateCurlyInString: a config names environment variables this way.
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import Ajv from "ajv";
import { createSqliteServer } from "barewire/sqlite";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { readConfig } from "../../src/sqlite/config/read.ts";
import { createFile, errorText, owner, refusal, SHOP, serve, speak } from "./support.ts";

const CONFIG = `version: 1
database: ./shop.db
instructions: 金额以元计。
tools:
  top_customers:
    description: The customers who paid most.
    parameters:
      n: { type: integer, minimum: 1, maximum: 50, default: 5 }
    sql: |
      SELECT customer, sum(amount) AS total FROM orders
      WHERE status = 'paid' GROUP BY 1 ORDER BY 2 DESC LIMIT :n
  by_status:
    description: Orders.
    parameters:
      s: { type: string, optional: true }
    sql: "SELECT id FROM orders WHERE :s IS NULL OR status = :s -- not :this, or ':that'"
    limit: 2
  halves:
    description: Shows how values are bound.
    parameters:
      whole: { type: integer }
      real: { type: number, default: 7 }
      flag: { type: boolean, default: null }
      ids: { type: array, items: { type: integer }, default: [1, 2] }
    sql: SELECT :whole / 2, :real / 2, :flag, (SELECT sum(value) FROM json_each(:ids))
resources:
  orders://{order_id}:
    parameters:
      order_id: { type: integer }
    sql: SELECT customer FROM orders WHERE id = :order_id
  shop://count{?status}:
    sql: SELECT count(*) FROM orders WHERE status = coalesce(:status, status)
  shop://refunds:
    sql: SELECT id FROM orders WHERE status = 'refunded'
prompts:
  report:
    description: A report.
    arguments:
      month: { type: string, enum: [2025-01, 2025-02] }
      days: { type: integer, default: 3 }
    text: |
      Report on {{month}}.
      Name {{ days }} days.
`;

function writeConfig(content, name = "shop.yaml", journal = "delete") {
  const config = join(dirname(createFile(SHOP, journal)), name);
  writeFileSync(config, content);
  return config;
}

async function connect(config, caller = undefined) {
  const { server } = await createSqliteServer({ config });
  onTestFinished(() => server.close());
  const client = speak((line) => connection.receive(line));
  const connection = server.connect(client.receive, { caller });
  return { ...client, opening: await client.initialize() };
}

const toolNames = async (client) => (await client.request("tools/list")).tools.map(({ name }) => name);

describe.each(["delete", "wal"])("a config served from /, with journal_mode %s", (journal) => {
  let server;
  beforeAll(async () => {
    server = await serve(["--config", writeConfig(CONFIG, "shop.yaml", journal)], { cwd: "/" });
  });
  const rows = async (name, args) => (await server.call(name, args)).structuredContent.rows;

  test("exposes only what it declares", async () => {
    expect(await toolNames(server)).toEqual(["top_customers", "by_status", "halves"]);
    expect((await server.request("resources/list")).resources.map(({ uri }) => uri)).toEqual(["shop://refunds"]);
    expect(await server.query("SELECT 1")).toHaveProperty("error");
    expect(await server.read("schema://orders")).toHaveProperty("error");
  });

  test("applies defaults and ranges", async () => {
    expect((await server.call("top_customers")).structuredContent).toEqual({
      columns: ["customer", "total"],
      rows: [
        ["Ann", 20],
        ["张伟", 10.5],
      ],
      truncated: false,
    });
    expect(await rows("top_customers", { n: 1 })).toEqual([["Ann", 20]]);
    expect(await rows("top_customers", { n: null })).toHaveLength(2);
    for (const args of [{ n: 51 }, { n: "1; DROP" }, { m: 1 }]) errorText(await server.call("top_customers", args));
    expect(errorText(await server.call("halves"))).toContain("whole");
  });

  test("binds NULL for an optional parameter, and text as text", async () => {
    for (const args of [{}, { s: null }]) {
      const { structuredContent, content } = await server.call("by_status", args);
      expect(structuredContent).toMatchObject({ rows: [[1], [2]], truncated: true });
      expect(content[1].text).toContain("more than these 2 rows");
    }
    expect(await rows("by_status", { s: "pending" })).toEqual([[3]]);
    expect(await rows("by_status", { s: "' OR 1 --" })).toEqual([]);
  });

  test("binds each value as its declared type, and refuses an integer that may have been rounded", async () => {
    expect(await rows("halves", { whole: 7, flag: true })).toEqual([[3, 3.5, 1, 3]]);
    for (const args of [{ whole: 2 ** 53 }, { whole: 1, ids: [2 ** 60] }])
      expect(errorText(await server.call("halves", args))).toContain("beyond 2^53");
  });

  test("reads resources", async () => {
    const read = async (uri) => JSON.parse((await server.read(uri)).contents[0].text).rows;
    expect(await read("orders://1")).toEqual([["张伟"]]);
    expect(await read("shop://count")).toEqual([[3]]);
    expect(await read("shop://count?status=paid")).toEqual([[2]]);
    expect(await read("shop://refunds")).toEqual([]);
    for (const uri of ["orders://9", "orders://one"]) expect(await server.read(uri)).toHaveProperty("error");
  });

  test("fills in prompts and completes their arguments", async () => {
    const { messages } = await server.request("prompts/get", { name: "report", arguments: { month: "2025-02" } });
    expect(messages[0].content.text).toBe("Report on 2025-02.\nName 3 days.\n");
    const params = { ref: { type: "ref/prompt", name: "report" }, argument: { name: "month", value: "2025-02" } };
    expect((await server.request("completion/complete", params)).completion.values).toEqual(["2025-02"]);
  });
});

test("a mistake stops the command with one line", () => {
  const config = writeConfig(CONFIG.replace("WHERE status = 'paid'", "WHERE staus = 'paid'"));
  expect(refusal(["--config", config])).toBe(
    `barewire: ${config}:11: tools.top_customers.sql: no such column: staus. Did you mean status?\n`,
  );
});

test.each([
  ["database: ", "database:\u00a0", 2, "no-break space"],
  ["optional: true", "required: false", 15, "write optional: true"],
  ["limit: 2", "limit:", 17, "has no value"],
  ["version: 1", "version: 2", 1, "must be 1"],
  ["./shop.db", "./shpo.db", 2, "shpo.db: The database file does not exist"],
  ["./shop.db", "${BAREWIRE_UNSET}", 2, "BAREWIRE_UNSET is not set"],
  ["tools:", "tool:", 4, "Did you mean tools?"],
  ["top_customers:", "top customers:", 5, "The name must be"],
  ["description: The", "descripton: The", 6, "Did you mean description?"],
  ["    description: Orders.\n", "", 12, "description: This key is required"],
  ["minimum: 1", "minimun: 1", 8, "Did you mean minimum?"],
  ["items: { type", "items: { tpye", 24, "Did you mean type?"],
  ["type: integer, min", "type: int, min", 8, "must be one of string, integer"],
  ["default: 5", "default: 51", 8, "does not fit"],
  ["optional: true", "pattern: '('", 15, "Invalid regular expression"],
  ["LIMIT :n", "LIMIT :m", 11, ":m is not among the parameters. Did you mean n?"],
  ["LIMIT :n", "LIMIT ?", 11, "as :name"],
  ["LIMIT :n", "LIMIT 5", 8, "never used"],
  ["GROUP BY 1", "GROUP ON 1", 11, "syntax error"],
  ["SELECT id FROM orders WHERE status", "DELETE FROM orders WHERE status", 34, "read-only"],
  ["limit: 2", "limit: 501", 17, "above limits.maxRows"],
  ["by_status:", "top_customers:", 12, "unique"],
  ["    limit: 2", "\tlimit: 2", 17, "Tabs"],
  ["      order_id: {", "      orderid: {", 29, "not in the URI. Did you mean order_id?"],
  ["order_id: { type: integer }", "order_id: { from: caller.id }", 29, "cannot be in the URI"],
  ["{{month}}", "{{mnth}}", 42, "Did you mean month?"],
  ["version: 1", "notes: { ordres: {} }", 1, "Did you mean orders?"],
  ["version: 1", "notes: { orders: { columns: { amont: Yuan. } } }", 1, "Did you mean amount?"],
  ["version: 1", "open: { scope: [sql] }", 1, "Did you mean scopes?"],
  ["version: 1", "limits: { maxRows: 0 }", 1, "limits.maxRows"],
])("%j written as %j is reported with its line", async (right, wrong, line, cause) => {
  const config = writeConfig(CONFIG.replace(right, wrong));
  const { message } = await createSqliteServer({ config }).catch((error) => error);
  expect(message).toContain(`${config}:${line}: `);
  expect(message).toContain(cause);
});

const windows = `\ufeff${CONFIG.replaceAll("\n", "\r\n")}`;
const json = JSON.stringify(parse(CONFIG), null, "\t").replace("{", "{ // shop").replace(/\n}$/, ",\n}");
test.each([
  ["UTF-8 with a BOM and CRLF", "shop.yaml", windows],
  ["UTF-16", "shop.yml", Buffer.from(windows, "utf16le")],
  ["JSON with tabs, a comment and a last comma", "SHOP.JSON", `\ufeff${json.replaceAll("\n", "\r\n")}`],
])("reads %s", async (_, name, content) => {
  const client = await connect(writeConfig(content, name));
  expect(client.opening.instructions).toBe("金额以元计。");
  const { messages } = await client.request("prompts/get", { name: "report", arguments: { month: "2025-01" } });
  expect(messages[0].content.text).toBe("Report on 2025-01.\nName 3 days.\n");
});

test.each([
  ['\u00a0"Orders."', "Orders."],
  ["\u3000 'It''s #1.' # a comment", "It's #1."],
  ['\u202f"Two\n  lines\\n"\u00a0', "Two lines\n"],
  ['\u00a0"${BAREWIRE_UNSET:-5}"', "5"],
  ['\u00a0"Paid" means settled.', '\u00a0"Paid" means settled.'],
])("the value %j, after a space that is not ASCII, is read as %j", async (written, meant) => {
  const { config } = await readConfig(writeConfig(`instructions: ${written}\nhide: [\u00a0"a", b]\ndatabase: shop.db`));
  expect(config).toMatchObject({ instructions: meant, hide: ["a", "b"] });
});

test("a config still opens if it is valid only with such quotes as a part of the text", async () => {
  const { config } = await readConfig(writeConfig(CONFIG.replace("Orders.", '\u00a0""')));
  expect(config.tools.by_status.description).toBe('\u00a0""');
});

test("refuses a file in an old code page rather than garble it", async () => {
  const config = writeConfig(Buffer.from("database: shop.db\ninstructions: café", "latin1"));
  await expect(createSqliteServer({ config })).rejects.toThrow(":2: This line is not valid UTF-8");
});

test("refuses nesting that would overflow the stack", async () => {
  const config = writeConfig(`database: shop.db\nhide: ${"[".repeat(8000)}${"]".repeat(8000)}`);
  await expect(createSqliteServer({ config })).rejects.toThrow(":2: This is nested too deeply.");
});

test("variables are values, never YAML", async () => {
  Object.assign(process.env, { SHOP_FILE: "shop.db", SHOP_ADVICE: "a: [b # ${SHOP_FILE}" });
  const client = await connect(
    writeConfig('database: ${SHOP_FILE}\ninstructions: ${SHOP_ADVICE} $${X}\nlimits: { maxRows: "${SHOP_ROWS:-2}" }'),
  );
  expect(client.opening.instructions).toBe("a: [b # ${SHOP_FILE} ${X}");
  expect(await client.rows("SELECT id FROM orders")).toEqual([[1], [2]]);
});

test("notes reach the listing, the description and the schema", async () => {
  const client = await connect(
    writeConfig("database: shop.db\nnotes:\n  Orders: { description: Sales., columns: { AMOUNT: In yuan. } }"),
  );
  expect((await client.call("list_tables")).structuredContent.tables[0].description).toBe("Sales.");
  const { columns } = (await client.call("describe_table", { table: "orders" })).structuredContent;
  expect(columns[2]).toEqual({ name: "amount", type: "REAL", description: "In yuan." });
  expect((await client.read("schema://orders")).contents[0].text).toMatch(
    /^-- Sales.\nCREATE .*\n-- AMOUNT: In yuan.$/,
  );
});

describe("callers", () => {
  const TENANTS = `database: shop.db
open: { scopes: [sql] }
tools:
  mine:
    description: My orders.
    parameters: { me: { from: caller.id } }
    sql: SELECT id FROM orders WHERE customer = :me
  ours:
    description: My team's orders.
    scopes: [team]
    parameters: { team: { from: "caller.claims.https://example.com/team" } }
    sql: SELECT id FROM orders WHERE :team IS NULL OR customer = :team
resources:
  mine://{id}:
    parameters: { me: { from: caller.id } }
    sql: SELECT id FROM orders WHERE customer = :me AND id = :id
  shop://all: { scopes: [team], sql: SELECT id FROM orders }
prompts:
  secret: { scopes: [team], text: Hello. }
`;

  test("the model neither sees nor sets a parameter that comes from the caller", async () => {
    const ann = await connect(writeConfig(TENANTS), { id: "Ann", scopes: [] });
    const { tools } = await ann.request("tools/list");
    expect(tools.map(({ name, inputSchema }) => [name, Object.keys(inputSchema.properties ?? {})])).toEqual([
      ["mine", []],
    ]);
    expect((await ann.call("mine")).structuredContent.rows).toEqual([[2], [3]]);
    errorText(await ann.call("mine", { me: "张伟" }));
    expect(await ann.read("mine://2")).toHaveProperty("contents");
    expect(await ann.read("mine://1")).toHaveProperty("error");
    expect((await ann.request("resources/list")).resources).toEqual([]);
    expect((await ann.request("prompts/list")).prompts).toEqual([]);
  });

  test("a claim is bound, and a missing one refuses the call", async () => {
    const config = writeConfig(TENANTS);
    const member = await connect(config, { id: "x", scopes: ["team"], claims: { "https://example.com/team": "张伟" } });
    expect((await member.call("ours")).structuredContent.rows).toEqual([[1]]);
    const stranger = await connect(config, { id: "x", scopes: ["team", "sql"] });
    expect(errorText(await stranger.call("ours"))).toContain("credentials do not have");
    expect(await toolNames(stranger)).toContain("run_query");
  });

  test("open SQL for everyone is refused beside such a parameter", async () => {
    const config = writeConfig(TENANTS.replace("{ scopes: [sql] }", "true"));
    await expect(createSqliteServer({ config })).rejects.toThrow(":2: open: The open tools would show every caller");
    const listing = await connect(writeConfig(TENANTS.replace("{ scopes: [sql] }", "{ only: [list_tables] }")));
    expect(await toolNames(listing)).toEqual(["list_tables", "mine", "ours"]);
  });
});

test("a declared tool's failure keeps names and values from the model", async () => {
  const config = writeConfig(
    "database: shop.db\ntools: { t: { description: T., sql: \"SELECT '{}' -> ('$' || customer) FROM orders\" } }",
  );
  const server = await serve(["--config", config]);
  expect(errorText(await server.call("t"))).toMatch(/^Query failed: [^张]*$/);
  owner(join(dirname(config), "shop.db")).exec("ALTER TABLE orders RENAME customer TO customer2");
  expect(errorText(await server.call("t"))).not.toContain("customer");
  await expect.poll(server.log, { timeout: 30_000 }).toContain('tools.t: "no such column: customer."');
});

test("the JSON Schema for editors takes a config and marks a misspelt key", () => {
  const validate = new Ajv({ allowUnionTypes: true }).compile(
    createRequire(import.meta.url)("barewire/sqlite.schema.json"),
  );
  expect(validate(parse(CONFIG))).toBe(true);
  expect(validate(parse(CONFIG.replace("minimum", "minimun")))).toBe(false);
});
