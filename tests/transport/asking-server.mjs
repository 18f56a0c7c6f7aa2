import { createServer } from "barewire";
import { z } from "zod";

const server = createServer({ name: "asking", version: "1.0.0" });
const bookings = [];
server.tool(
  "book",
  {
    async ask(_, client) {
      const { city } = await client.form("city", "Where?", z.object({ city: z.string() }));
      return { city, ...(await client.form("nights", `How long in ${city}?`, z.object({ nights: z.int() }))) };
    },
  },
  (_, { answer }) => `Booking ${bookings.push(answer)}: ${answer.nights} nights in ${answer.city}`,
);
export default server;
