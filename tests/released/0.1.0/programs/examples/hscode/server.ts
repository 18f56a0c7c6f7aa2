// The protocol layer of a customs classification service. The rules are in service.ts, and the SQL in repository.ts.
import { createServer } from "barewire";
import { audit } from "barewire/guards";
import * as z from "zod";
import { openRepository } from "./repository.ts";
import { DISCLAIMER, lookup, STATUSES, search } from "./service.ts";

const file = process.env.HSCODE_DB;
const repository = openRepository(file || new URL("sample.sqlite", import.meta.url));

const identity = { name: "hscode", version: "1.0.0" };
const server = createServer({ ...identity, instructions: "Never choose a code for the user. Offer the candidates." });
server.onClose(repository.close);
audit(server, { sink: (lines) => console.error(lines.join("\n")) });

// A field that an output schema does not list is never sent.
const Listing = z.object({
  code: z.string(),
  product_name: z.string(),
  product_name_en: z.string().nullable(),
  status: z.enum(STATUSES),
  version: z.string(),
  source: z.string(),
});
const Tariff = Listing.extend({
  vat_rate: z.string().nullable(),
  supervision_conditions: z.string().nullable().describe("A letter for each document that customs requires."),
  effective_from: z.string(),
  effective_to: z.string().nullable(),
  notice: z.string().describe("Present when the code is not in force. Tell the user."),
});
const advice = { next_actions: z.array(z.string()).optional(), disclaimer: z.string() };
const annotations = { readOnlyHint: true, openWorldHint: false };

server.tool(
  "lookup_hscode",
  {
    description:
      "Gives the name, VAT rate and supervision conditions of one customs (HS) code, and whether it is in force. Use " +
      "it when the user has given or chosen a code. Do not use it to guess a code for a product: use search_hscode.",
    input: z.object({ code: z.string().regex(/^(\d{8}|\d{10})$/, "Give 8 or 10 digits, with no dots or spaces.") }),
    output: z.object({ found: z.boolean(), ...Tariff.partial().shape, code: z.string(), ...advice }),
    annotations,
  },
  ({ code }) => lookup(repository, code),
);

server.tool(
  "search_hscode",
  {
    description:
      "Lists the codes whose name contains a keyword. Use it to find candidates for the user to choose from. Do not " +
      "use it to choose for them, or for rates: lookup_hscode has those.",
    input: z.object({
      keyword: z.string().trim().min(2).max(40).describe("Part of a product's name, in Chinese or English."),
      limit: z.int().min(1).max(20).default(5),
    }),
    output: z.object({ results: z.array(Listing), more: z.boolean().describe("More codes match."), ...advice }),
    annotations,
  },
  ({ keyword, limit }) => search(repository, keyword, limit),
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
      capabilities: {
        tools: ["lookup_hscode", "search_hscode"],
        resources: ["info://server"],
        prompts: ["hscode_check"],
      },
      data_source: file ? "The operator's tariff database, read-only" : "The built-in sample: made-up data",
      limits: "It does not classify goods, and gives no customers, prices or suppliers.",
      disclaimer: DISCLAIMER,
    }),
);

server.prompt(
  "hscode_check",
  {
    description: "Checks a code that the user has, or finds candidates for a product.",
    input: z.object({
      product: z.string().optional().describe("What the goods are."),
      code: z.string().optional().describe("The code to check, if there is one."),
    }),
  },
  ({ product, code }) => `Help me check a customs code.
Product: ${product || "(ask me)"}
Code: ${code || "(none yet)"}

1. If there is a code, call lookup_hscode, and compare its name with the product.
2. If there is none, or it does not fit, call search_hscode and show me the candidates. I choose, not you.
3. Report the VAT rate, the supervision conditions, the version, the source, any notice and the disclaimer.
Use only what the tools return.`,
);

export default server;
