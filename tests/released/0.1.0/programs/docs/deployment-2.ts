import { createServer } from "barewire";
import { circuitBreaker } from "barewire/guards";

const server = createServer({ name: "billing", version: "1.0.0" });
const billing = circuitBreaker({ name: "The billing API", failures: 5, resetMs: 30_000 });
server.tool("balance", {}, (_, { signal }) =>
  billing(async () => {
    const response = await fetch("https://billing.example.com/balance", { signal });
    if (!response.ok) throw new Error(`Billing answered ${response.status}.`);
    return response.text();
  }),
);
