export type Token = [kind: "key" | "string" | "literal" | "mark", text: string];

/** Up to the first quote that no backslash escapes. A group for each escape would overflow the stack in a long text. */
const string = /".*?(?<!\\)(?:\\\\)*"/.source;
const tokens = new RegExp(`(${string})(:?)|${/\{\}|\[\]|[[\]{},]|[^"[\]{},]+/.source}`, "gs");
const spaces = new RegExp(`(${string})|\\s+`, "gs");

/** Indents compact JSON. It is not parsed, so whatever was escaped to make it safe stays escaped. */
export function* layOut(json: string): Generator<Token> {
  let depth = 0;
  const newline = (change: number): string => {
    depth += change;
    return `\n${"  ".repeat(depth)}`;
  };
  for (const [token, quoted, colon] of json.matchAll(tokens)) {
    if (quoted) yield colon ? ["key", `${token} `] : ["string", token];
    else if (token === "{" || token === "[") yield ["mark", token + newline(1)];
    else if (token === "}" || token === "]") yield ["mark", newline(-1) + token];
    else yield token === "," ? ["mark", token + newline(0)] : ["literal", token];
  }
}

export function indented(json: string): string {
  let text = "";
  for (const [, token] of layOut(json)) text += token;
  return text;
}

/** Takes out the space between tokens. Nothing is parsed, so a long number or a repeated key stays as it was typed. */
export function compacted(json: string): string {
  return json.replace(spaces, "$1");
}
