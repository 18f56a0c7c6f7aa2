// RFC 6570 read backwards: from a URI to the variables that would expand to it.
import { invalidParams } from "./errors.ts";

export type Variables = Record<string, string | string[]>;

export interface UriTemplate {
  /** The text before the first variable. */
  prefix: string;
  names: string[];
  match(uri: string): Variables | undefined;
}

interface Step {
  /** The text that comes first. A step with no name is only this. */
  lead: string;
  name?: string;
  /** The characters that a value cannot hold. */
  stops?: string;
  optional?: boolean;
  /** For a list such as `{/path*}`, what stands between its values. */
  separator?: string;
}

const EXPRESSION = /^([+#./;?&]?)([\w.%]+(?::\d+|\*)?(?:,[\w.%]+(?::\d+|\*)?)*)$/;

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw invalidParams("The URI has broken percent-encoding.");
  }
}

export function parseUriTemplate(template: string): UriTemplate {
  const steps: Step[] = [];
  // Query variables match by name, so they may come in any order and any of them may be absent.
  const query = new Map<string, { list: boolean }>();
  const fixedQuery: string[] = [];
  const names: string[] = [];
  const parts = template.split(/\{([^{}]*)\}/);
  parts.forEach((part, index) => {
    const [, operator = "", list] = (index % 2 && EXPRESSION.exec(part)) || [];
    const followsQuery = query.size > 0 && part !== "" && !(list && "?&#".includes(operator || "none"));
    if ((index % 2 ? !list : /[{}]/.test(part)) || followsQuery) {
      throw new Error(`${template} is not a URI template that can be matched: see "${part}".`);
    }
    if (!list && part) steps.push({ lead: part });
    list?.split(",").forEach((variable, position) => {
      const name = variable.replace(/[:*].*/, "");
      const explode = variable.endsWith("*");
      names.push(name);
      if (operator === "?" || operator === "&") query.set(name, { list: explode });
      else steps.push(variableStep(operator, name, position, explode, list.includes(",")));
    });
  });
  // In "a?kind=b{&page}", the literal's own query is matched with the rest of the query.
  const last = steps.at(-1);
  if (query.size > 0 && last && !last.name && last.lead.includes("?")) {
    const [path = "", fixed = ""] = last.lead.split("?");
    last.lead = path;
    fixedQuery.push(...fixed.split("&"));
  }
  const queryIsApart = query.size > 0 && !steps.some(({ lead }) => lead.includes("?"));

  function match(uri: string): Variables | undefined {
    const pairs: string[] = [];
    const path = query.size
      ? uri.replace(queryIsApart ? /\?([^#]*)/ : /&([^#]*)/, (_, text: string) => {
          for (const pair of text.split("&")) pairs.push(pair);
          return "";
        })
      : uri;
    const variables = fixedQuery.every((pair) => pairs.includes(pair)) ? matchSteps(steps, path) : undefined;
    if (!variables) return undefined;
    for (const pair of pairs) {
      const name = pair.split("=", 1)[0] as string;
      const variable = query.get(name);
      if (!variable) continue;
      const value = decode(pair.slice(name.length + 1));
      if (!variable.list) variables[name] = value;
      else if (Object.hasOwn(variables, name)) (variables[name] as string[]).push(value);
      else variables[name] = [value];
    }
    return variables;
  }
  return { prefix: steps[0]?.name ? "" : (steps[0]?.lead ?? ""), names, match };
}

function variableStep(operator: string, name: string, position: number, explode: boolean, several: boolean): Step {
  const reserved = operator === "+" || operator === "#";
  const commaSeparated = reserved || operator === "";
  let between = commaSeparated ? "," : operator;
  if (operator === ";") between = `;${name}=`;
  let stops = reserved ? "" : "/?#";
  if (explode) stops = stops.replace(between, "");
  else if (several || operator === ";") stops += between[0];
  return {
    lead: commaSeparated && position === 0 ? operator.replace("+", "") : between,
    name,
    stops,
    optional: operator !== "" && operator !== "+",
    separator: explode ? between : undefined,
  };
}

/** A regular expression would backtrack. This marks, from the right, where each step can start, then walks once. */
function matchSteps(steps: Step[], uri: string): Variables | undefined {
  if (!steps.every(({ name, lead }) => name || uri.includes(lead))) return undefined;
  const width = uri.length + 1;
  const canStart = new Uint8Array((steps.length + 1) * width);
  canStart[canStart.length - 1] = 1;
  const restMatches = (step: number, at: number): boolean => canStart[(step + 1) * width + at] === 1;
  // Where the longest value that starts at each offset ends, for each step. Zero is none.
  const valueEnd = new Uint32Array(steps.length * width);
  for (let step = steps.length - 1; step >= 0; step--) {
    const { lead, name, stops, optional } = steps[step] as Step;
    const row = step * width;
    for (let at = uri.length; at >= 0; at--) {
      if (name && at < uri.length && !stops?.includes(uri[at] as string)) {
        valueEnd[row + at] = valueEnd[row + at + 1] || (restMatches(step, at + 1) ? at + 1 : 0);
      }
      const after = at + lead.length;
      const present = after < width && (name ? valueEnd[row + after] : restMatches(step, after));
      if ((present && uri.startsWith(lead, at)) || (optional && restMatches(step, at))) canStart[row + at] = 1;
    }
  }
  if (!canStart[0]) return undefined;

  const variables: Variables = {};
  let at = 0;
  steps.forEach(({ lead, name, separator }, step) => {
    const start = at + lead.length;
    const end = name ? uri.startsWith(lead, at) && valueEnd[step * width + start] : start;
    if (!end) return;
    const value = uri.slice(start, end);
    if (name) variables[name] = separator ? value.split(separator).map(decode) : decode(value);
    at = end;
  });
  return variables;
}
