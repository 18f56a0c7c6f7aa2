import type { Registration, Server } from "barewire";

/** Adds something on one call, and removes it on the next. */
function toggle(add: () => Registration): () => string {
  let added: Registration | undefined;
  return () => {
    added?.remove();
    added = added ? undefined : add();
    return added ? "Added." : "Removed.";
  };
}

export function addChanges(server: Server): void {
  server.tool(
    "test_trigger_tool_change",
    { description: "Adds or removes a tool." },
    toggle(() => server.tool("extra_tool", { description: "Comes and goes." }, () => "Here for now.")),
  );
  server.tool(
    "test_trigger_prompt_change",
    { description: "Adds or removes a prompt." },
    toggle(() => server.prompt("extra_prompt", { description: "Comes and goes." }, () => "Here for now.")),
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
