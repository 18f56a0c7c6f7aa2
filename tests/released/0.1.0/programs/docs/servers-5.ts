import { createServer } from "barewire";

const server = createServer({ name: "demo", version: "1.0.0" });
server.extend({
  id: "com.example/visits",
  methods: {
    "visits/count": {
      handle: async ({ caller }) => ({ count: await server.store.increment(`visits:${caller.id}`, 60_000) }),
    },
  },
});
