// What barewire has and its peers lack. `setup.offered` is the number of tools by caller, and `setup.skills` that of skills.
import { appTool } from "barewire/apps";
import { addSkills } from "barewire/skills";
import { z } from "zod";
import { setup } from "./tools.mjs";

export async function addExtras(server) {
  // Every other one is offered to this caller.
  for (let index = 0; index < setup.offered; index++) {
    const offered = ({ client }) => client?.name === (index % 2 ? "bench" : "another");
    server.tool(`offered_${index}`, { input: z.object({ text: z.string() }), offered }, ({ text }) => text);
  }

  const notes = z.array(z.object({ id: z.number(), note: z.string().optional() }));
  server.tool("count_absent", { input: z.object({ notes }) }, (args) =>
    String(args.notes.filter(({ note }) => note === undefined).length),
  );

  for (const bytes of [1000, 500_000]) {
    const page = { html: "<!doctype html>".padEnd(bytes, '<p class="item">A blue kettle</p>\n') };
    appTool(server, `show_${bytes}`, { input: z.object({ text: z.string() }), page }, ({ text }) => text);
  }

  const files = Array.from({ length: setup.skills }, (_, index) => [
    [`skill-${index}/SKILL.md`, `---\nname: skill-${index}\ndescription: Does one job.\n---\n${"Do it. ".repeat(300)}`],
    [`skill-${index}/references/notes.md`, `Notes of skill ${index}.`],
  ]);
  await addSkills(server, Object.fromEntries(files.flat()));
}
