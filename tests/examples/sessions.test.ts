import { replay } from "barewire/testing";
import { afterAll, expect, test, vi } from "vitest";
import { root } from "../support/paths.ts";
import { clientOf, startOpenMeteo, uses } from "./support.ts";

const upstream = await startOpenMeteo();
vi.stubEnv("OPEN_METEO_URL", upstream.url).stubEnv("HSCODE_DB", "");
vi.spyOn(console, "error").mockImplementation(() => {});
afterAll(upstream.close);

test.each(Object.keys(uses))("%s keeps to its recorded session, and says when to use each tool", async (name) => {
  const { default: server } = await import(`../../examples/${name}/server.ts`);
  await replay(`${root}examples/${name}/session.jsonl`, server);
  const tools = await (await clientOf(server)).list("tools");
  expect(tools.map((tool) => tool.name)).toEqual(Object.keys(uses[name].tools));
  for (const { description } of tools.slice(name === "shop" ? 3 : 0))
    expect(description).toMatch(/Use it .* Do not use it /);
  await server.close();
});
