import { createServer, Refusal } from "barewire";
import * as z from "zod";

const server = createServer({ name: "trips", version: "1.0.0" });
server.tool(
  "book",
  {
    async ask(_, client) {
      const { city } = await client.form("city", "Where to?", z.object({ city: z.string() }));
      const { nights } = await client
        .form("nights", `How long in ${city}?`, z.object({ nights: z.int().min(1) }))
        .catch((error) => (error instanceof Refusal ? { nights: 1 } : Promise.reject(error)));
      return { city, nights };
    },
  },
  (_, { answer }) => `Booked ${answer.nights} nights in ${answer.city}.`,
);
