import type { Registration, Server } from "barewire";

export function addChanges(server: Server): void {
  /** A tool that adds something on one call and removes it on the next: through the store, so in every replica. */
  function toggle(name: string, description: string, add: () => Registration): void {
    let added: Registration | undefined;
    server.store.subscribe(name, () => {
      added?.remove();
      added = added ? undefined : add();
    });
    server.tool(name, { description }, async () => {
      await server.store.publish(name, "");
      return "Changed.";
    });
  }
  const extra = { description: "Comes and goes." };
  toggle("test_trigger_tool_change", "Adds or removes a tool.", () => server.tool("extra_tool", extra, () => "Here."));
  toggle("test_trigger_prompt_change", "Adds or removes a prompt.", () =>
    server.prompt("extra_prompt", extra, () => "Here."),
  );

  const uri = "test://watched-resource";
  let updates = 0;
  server.resource(uri, { description: "Counts its updates.", subscribe: true }, () => `Updated ${updates} times.`);
  server.tool("test_trigger_resource_update", { description: `Updates ${uri}.` }, () => {
    updates++;
    server.resourceUpdated(uri);
    return "Updated.";
  });
}
