// Every feature of the protocol in one server, under the names that the official conformance suite calls.
import { createServer } from "barewire";
import { addChanges } from "./changes.ts";
import { addPrompts } from "./prompts.ts";
import { addQuestions } from "./questions.ts";
import { addResources } from "./resources.ts";
import { addTasks } from "./tasks.ts";
import { addTools } from "./tools.ts";

const server = createServer({
  name: "everything",
  version: "1.0.0",
  instructions: "A server for testing clients. Its tools do no real work.",
  listChanged: ["tools", "prompts"],
});
for (const add of [addTools, addResources, addPrompts, addQuestions, addChanges, addTasks]) add(server);

export default server;
