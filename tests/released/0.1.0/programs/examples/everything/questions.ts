import { type Client, Refusal, type SamplingResult, type Schema, type Server } from "barewire";
import { jsonSchema } from "barewire/json-schema";
import * as z from "zod";

export const askName = (client: Client, key = "user_name"): Promise<{ name: string }> =>
  client.form(key, "What is your name?", z.object({ name: z.string() }));

async function sample(client: Client, key: string, text: string): Promise<string> {
  const { content }: SamplingResult = await client.sample(key, {
    messages: [{ role: "user", content: { type: "text", text } }],
    maxTokens: 100,
  });
  return [content]
    .flat()
    .map((block) => (block.type === "text" ? block.text : `[${block.type}]`))
    .join("");
}

/** Reports a refusal instead of ending the call. */
function describeAnswer(client: Client, message: string, form: Schema<unknown, unknown>): Promise<string> {
  return client.form("form", message, form).then(
    (content) => `action=accept, content=${JSON.stringify(content)}`,
    (error) => (error instanceof Refusal ? `action=${error.action}` : Promise.reject(error)),
  );
}

const WithDefaults = z.object({
  name: z.string().default("John Doe"),
  age: z.int().default(30),
  score: z.number().default(95.5),
  status: z.enum(["active", "inactive", "pending"]).default("active"),
  verified: z.boolean().default(true),
});

const options = ["option1", "option2", "option3"];
const titled = (noun: string): object[] =>
  ["First", "Second", "Third"].map((ordinal, index) => ({ const: `value${index + 1}`, title: `${ordinal} ${noun}` }));
const WithEnums = jsonSchema({
  type: "object",
  properties: {
    untitledSingle: { type: "string", enum: options },
    titledSingle: { type: "string", oneOf: titled("Option") },
    legacyEnum: {
      type: "string",
      enum: ["opt1", "opt2", "opt3"],
      enumNames: ["Option One", "Option Two", "Option Three"],
    },
    untitledMulti: { type: "array", items: { type: "string", enum: options } },
    titledMulti: { type: "array", items: { anyOf: titled("Choice") } },
  },
});

export function addQuestions(server: Server): void {
  /** A tool with no arguments, which returns what its questions yield. */
  function asking(name: string, description: string, ask: (client: Client) => Promise<string>): void {
    server.tool(name, { description, ask: (_, client) => ask(client) }, (_, { answer }) => answer);
  }

  server.tool(
    "test_sampling",
    {
      description: "Passes a prompt to the client's model.",
      input: z.object({ prompt: z.string() }),
      ask: ({ prompt }, client) => sample(client, "reply", prompt),
    },
    (_, { answer }) => `LLM response: ${answer}`,
  );
  server.tool(
    "test_elicitation",
    {
      description: "Shows the user a form.",
      input: z.object({ message: z.string() }),
      ask: ({ message }, client) =>
        describeAnswer(client, message, z.object({ username: z.string(), email: z.string() })),
    },
    (_, { answer }) => `User response: ${answer}`,
  );
  asking("test_elicitation_sep1034_defaults", "Shows a form with defaults.", async (client) => {
    return `Elicitation completed: ${await describeAnswer(client, "Check these values.", WithDefaults)}`;
  });
  asking("test_elicitation_sep1330_enums", "Shows a form with each kind of choice.", async (client) => {
    return `Elicitation completed: ${await describeAnswer(client, "Make your choices.", WithEnums)}`;
  });

  for (const name of [
    "test_input_required_result_elicitation",
    "test_input_required_result_tampered_state",
    "test_streaming_elicitation",
  ]) {
    asking(name, "Asks for a name.", async (client) => `Hello, ${(await askName(client)).name}!`);
  }
  for (const name of ["test_input_required_result_sampling", "test_missing_capability"]) {
    asking(name, "Asks the client's model.", (client) =>
      sample(client, "capital_question", "What is the capital of France?"),
    );
  }
  asking("test_input_required_result_list_roots", "Asks for the client's roots.", async (client) => {
    return `Roots: ${(await client.roots("client_roots")).map(({ uri }) => uri).join(", ")}`;
  });
  asking("test_input_required_result_request_state", "Asks for a yes or a no.", async (client) => {
    const { ok } = await client.form("confirm", "Please confirm", z.object({ ok: z.boolean() }));
    return `state-ok: ${ok}`;
  });
  asking("test_input_required_result_multiple_inputs", "Asks three things at once.", async (client) => {
    const questions = [
      askName(client),
      sample(client, "greeting", "Generate a greeting"),
      client.roots("client_roots"),
    ];
    return JSON.stringify(await Promise.all(questions));
  });
  asking("test_input_required_result_multi_round", "Asks two things in turn.", async (client) => {
    const { name } = await askName(client, "step1");
    const { color } = await client.form(
      "step2",
      `What is your favorite color, ${name}?`,
      z.object({ color: z.string() }),
    );
    return `${name} likes ${color}.`;
  });
  asking("test_input_required_result_capabilities", "Asks only what the client can answer.", async (client) => {
    const questions = [
      client.can("form") && askName(client),
      client.can("sample") && sample(client, "greeting", "Say hello"),
    ];
    return JSON.stringify(await Promise.all(questions));
  });

  server.prompt(
    "test_input_required_result_prompt",
    {
      description: "Asks for its context.",
      ask: (_, client) =>
        client.form("user_context", "What context should the prompt use?", z.object({ context: z.string() })),
    },
    (_, { answer }) => `Use this context: ${answer.context}`,
  );
}
