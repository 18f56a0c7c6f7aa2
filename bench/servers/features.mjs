// What the wide rows add to the ten tools.
import { z } from "zod";
import { setup } from "./tools.mjs";

export const Numbers = z.object({ a: z.number(), b: z.number() });
export const Size = z.object({ size: z.number() });
export const Orders = z.object({ orders: z.array(z.object({ id: z.number(), item: z.string(), paid: z.boolean() })) });
export const Month = z.object({ month: z.string() });
export const Name = z.object({ name: z.string() });

export const QUESTION = "What is your name?";
export const question = {
  message: QUESTION,
  requestedSchema: { type: "object", properties: { name: { type: "string" } }, required: ["name"] },
};
export const WATCHED = "note://watched";
export const templates = Array.from({ length: setup.count ?? 10 }, (_, index) => `shop://shelf${index}/{item}`);

export const addLater = async ({ a, b }) => String(a + (await b));
export const orders = ({ size }) => ({
  orders: Array.from({ length: size }, (_, id) => ({ id, item: "A blue kettle", paid: id % 2 === 0 })),
});
export const report = ({ month }) => ({
  messages: [{ role: "user", content: { type: "text", text: `Analyse ${month}.` } }],
});
export const contents = (uri, text) => ({ contents: [{ uri: String(uri), mimeType: "text/plain", text }] });
