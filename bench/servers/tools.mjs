// What every server offers. Each registers these in its own library's way.
import { z } from "zod";

/** Chosen by the row: `transport`, `era`, `streams`, `features`, and `count`, the number of tools and of templates. */
export const setup = JSON.parse(process.argv[2]);
export const info = { name: "bench", version: "1.0.0" };

export const text = (value) => ({ content: [{ type: "text", text: value }] });
export const structured = (value) => ({ ...text(JSON.stringify(value)), structuredContent: value });

const tool = (name, description, shape, run) => ({ name, description, input: z.object(shape), run });

export const tools = [
  tool("add", "Add two numbers.", { a: z.number(), b: z.number() }, ({ a, b }) => String(a + b)),
  tool("echo", "Repeat a text.", { text: z.string() }, (args) => args.text),
  tool("greet", "Greet someone.", { name: z.string().min(1), formal: z.boolean().optional() }, ({ name }) => name),
  tool(
    "search",
    "Search the catalogue.",
    { query: z.string().describe("Words to find."), limit: z.number().int().min(1).max(100).default(10) },
    ({ query }) => query,
  ),
  tool(
    "convert",
    "Convert a length.",
    { value: z.number(), from: z.enum(["m", "ft", "in"]), to: z.enum(["m", "ft", "in"]) },
    ({ to }) => to,
  ),
  tool("sum", "Add many numbers.", { values: z.array(z.number()) }, ({ values }) =>
    String(values.reduce((sum, value) => sum + value, 0)),
  ),
  tool("weather", "Forecast for a place.", { city: z.string(), days: z.number().int().max(14) }, ({ city }) => city),
  tool(
    "create_user",
    "Create a user.",
    { name: z.string(), address: z.object({ street: z.string(), city: z.string(), zip: z.string().optional() }) },
    ({ name }) => name,
  ),
  tool("tag", "Tag an item.", { id: z.string(), tags: z.array(z.string()).max(20) }, ({ id }) => id),
  tool("remind", "Set a reminder.", { note: z.string(), minutes: z.number().positive() }, ({ note }) => note),
];

/** Each of these is published in another form than Zod gives it, since some client refuses that. */
const awkward = () => ({
  point: z.tuple([z.number(), z.number()]),
  copies: z.number().int().positive(),
  labels: z.record(z.string(), z.string()),
  kind: z.literal("parcel").nullable(),
});
for (let index = tools.length; index < setup.count; index++) {
  tools.push(
    tool(`tool_${index}`, "Repeat a text.", { text: z.string(), ...(setup.awkward && awkward()) }, (args) => args.text),
  );
}
