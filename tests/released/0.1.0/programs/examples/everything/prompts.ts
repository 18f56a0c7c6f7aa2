import type { Content, PromptMessage, Server } from "barewire";
import * as z from "zod";
import { embedded, image, text } from "./media.ts";

const WORDS = ["paris", "park", "party"];
const fromUser = (...contents: Content[]): PromptMessage[] => contents.map((content) => ({ role: "user", content }));

export function addPrompts(server: Server): void {
  server.prompt(
    "test_simple_prompt",
    { description: "Has no arguments." },
    () => "This is a simple prompt for testing.",
  );
  server.prompt(
    "test_prompt_with_arguments",
    {
      description: "Repeats its two arguments.",
      input: z.object({ arg1: z.string(), arg2: z.string() }),
      complete: { arg1: (typed) => WORDS.filter((word) => word.startsWith(typed)) },
    },
    ({ arg1, arg2 }) => `Prompt with arguments: arg1='${arg1}', arg2='${arg2}'`,
  );
  server.prompt(
    "test_prompt_with_embedded_resource",
    { description: "Embeds a resource.", input: z.object({ resourceUri: z.string() }) },
    ({ resourceUri }) =>
      fromUser(
        embedded(resourceUri, "Embedded resource content for testing."),
        text("Please process the embedded resource above."),
      ),
  );
  server.prompt("test_prompt_with_image", { description: "Shows an image." }, () =>
    fromUser(image, text("Please analyze the image above.")),
  );
}
