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
  stops: string;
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
  const names: string[] = [];
  const unmatchable = (part: string): Error =>
    new Error(`${template} is not a URI template that can be matched: see "${part}".`);
  template.split(/\{([^{}]*)\}/).forEach((part, index) => {
    const [, operator = "", list] = (index % 2 && EXPRESSION.exec(part)) || [];
    const followsQuery = query.size > 0 && part !== "" && !(list && "?&#".includes(operator || "none"));
    if ((index % 2 ? !list : /[{}]/.test(part)) || followsQuery) throw unmatchable(part);
    if (!list && part) steps.push({ lead: part, stops: "" });
    list?.split(",").forEach((variable, position) => {
      const name = variable.replace(/[:*].*/, "");
      const explode = variable.endsWith("*");
      if (names.includes(name)) throw unmatchable(part);
      names.push(name);
      if (operator === "?" || operator === "&") query.set(name, { list: explode });
      else steps.push(variableStep(operator, name, position, explode, list.includes(",")));
    });
  });
  // In "a?kind={kind}{&page}" the steps match the start of the query. Otherwise they never see it.
  const stepsHoldQuery = steps.some(({ lead }) => lead.includes("?"));
  if (template.includes("{#")) for (const step of steps) step.stops += "#";

  function match(uri: string): Variables | undefined {
    const pairs: string[] = [];
    const takePair = (whole: string, pair: string): string => {
      const isVariable = query.has(pair.split("=", 1)[0] as string);
      if (isVariable) pairs.push(pair);
      return stepsHoldQuery && !isVariable ? whole : "";
    };
    const rest = query.size ? uri.replace(/\?[^#]*/, (text) => text.replace(/[?&]([^&]*)/g, takePair)) : uri;
    const variables = matchSteps(steps, rest);
    if (!variables) return undefined;
    for (const pair of pairs) {
      const name = pair.split("=", 1)[0] as string;
      const value = decode(pair.slice(name.length + 1));
      if (!query.get(name)?.list) variables[name] = value;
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

// Allocating a typed array takes longer than matching a usual URI.
const scratch = new Uint32Array(2048);

/** A regular expression would backtrack. This marks, from the right, where each step can start, then walks once. */
function matchSteps(steps: Step[], uri: string): Variables | undefined {
  if (!steps.every(({ name, lead }) => name || uri.includes(lead))) return undefined;
  const width = uri.length + 1;
  // For each step and offset: 0 if the step cannot start there, and otherwise 1 more than where it then ends.
  const size = (steps.length + 1) * width;
  const ends = size > scratch.length ? new Uint32Array(size) : scratch.fill(0, 0, size);
  ends[size - 1] = width;
  for (let step = steps.length - 1; step >= 0; step--) {
    const { lead, name, stops, optional } = steps[step] as Step;
    const [row, nextRow] = [step * width, (step + 1) * width];
    let longestValue = 0;
    for (let at = uri.length; at >= 0; at--) {
      if (!name) longestValue = ends[nextRow + at] ? at + 1 : 0;
      else if (at === uri.length || stops.includes(uri[at] as string)) longestValue = 0;
      else longestValue ||= ends[nextRow + at + 1] ? at + 2 : 0;
      if (optional && ends[nextRow + at]) ends[row + at] ||= at + 1;
      const start = at - lead.length;
      if (longestValue && start >= 0 && uri.startsWith(lead, start)) ends[row + start] = longestValue;
    }
  }
  if (!ends[0]) return undefined;

  const variables: Variables = {};
  let at = 0;
  steps.forEach(({ lead, name, separator }, step) => {
    const start = at + lead.length;
    let end = (ends[step * width + at] as number) - 1;
    if (end === at) return;
    // In "{name}{.ext}" the name could hold it all, but the optional step after it gets its share.
    for (let later = step + 1; name && !separator && steps[later]?.optional; later++) {
      const split = uri.lastIndexOf((steps[later] as Step).lead, end - 1);
      if (split > start && (ends[later * width + split] as number) > split + 1) end = split;
    }
    const value = uri.slice(start, end);
    if (name) variables[name] = separator ? value.split(separator).map(decode) : decode(value);
    at = end;
  });
  return variables;
}
