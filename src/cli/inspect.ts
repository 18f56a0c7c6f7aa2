import { Inspector } from "../explain/live/inspector.ts";
import { serveLivePage } from "../explain/live/site.ts";
import { finishesWithin } from "../support/wait.ts";
import { defineCommand } from "./command.ts";
import { openBrowser } from "./open-browser.ts";
import { readPort } from "./serve-http.ts";
import { readTarget, targetFlags } from "./target.ts";

export default defineCommand({
  usage: "inspect [options] (-- COMMAND… | --url URL)",
  description:
    "Opens a page from which to use any server's tools, resources and prompts, and shows every message with its\n" +
    "meaning as it passes. The page is served to this machine only. Stop with Ctrl-C.",
  example: "barewire inspect -- node server.js",
  flags: {
    ...targetFlags,
    timeout: { value: "SECONDS", help: "How long to wait for the opening and the lists (default 60)" },
    revision: { value: "REVISION", help: "Speak this revision, or modern or legacy (default: the server's newest)" },
    port: { value: "PORT", help: "The page's port (default: any free one)" },
    "no-open": { help: "Only print the page's address" },
  },
  async run({ flags, positionals: [extra], command }) {
    if (extra !== undefined && /\.jsonl$/i.test(extra))
      throw new Error(
        `Read a recording with: barewire explain ${extra}. Try it with: barewire inspect -- barewire mock ${extra}`,
      );
    if (extra !== undefined) throw new Error(`Unexpected ${extra}. Put -- before the server's command.`);
    const port = readPort(flags.port ?? "0");
    const subject = await readTarget(
      { flags: { timeout: "60", ...flags }, command },
      { onStderr: (text) => inspector.addStderr(text), interactive: true },
    );
    const inspector: Inspector = new Inspector(subject);
    const site = await serveLivePage(inspector.view, port, inspector);
    await inspector.start(flags.revision);
    console.error(`Inspect the server at ${site.url}\nStop with Ctrl-C.`);
    if (!flags["no-open"]) openBrowser(site.launchUrl);
    process.once("SIGINT", async () => {
      await finishesWithin(inspector.close(), 2000);
      process.exit(0);
    });
    return undefined;
  },
});
