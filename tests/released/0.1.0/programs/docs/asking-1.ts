import { createServer } from "barewire";
import * as z from "zod";

const projects = new Set(["apollo", "gemini"]);
const server = createServer({ name: "projects", version: "1.0.0" });
server.tool(
  "delete_project",
  {
    description: "Delete a project for good.",
    input: z.object({ name: z.string() }),
    annotations: { destructiveHint: true },
    confirm: ({ name }) => `Delete ${name}? This cannot be undone.`,
  },
  ({ name }) => (projects.delete(name) ? "Deleted." : "There is no such project."),
);
export default server;
