// Habits from other databases, and what SQLite wants instead.
import { tokens } from "./sql.ts";

const FUNCTIONS: [names: RegExp, instead: string][] = [
  [
    /^(year|quarter|month|week|day|hour|weekday|dayof\w+|(month|day|date)name|date_?(part|trunc|format)|to_char)$/i,
    "strftime('%Y-%m', value), which gives text",
  ],
  [/^(now|getdate|sysdate|curdate|today)$/i, "datetime('now') or date('now')"],
  [/^(date_?(add|sub)|add_months)$/i, "date(value, '-1 month')"],
  [/^(date_?diff|timestampdiff|age)$/i, "julianday(later) - julianday(earlier), which gives days"],
  [/^(len|char_length)$/i, "length(text)"],
  [/^(left|right|mid|split_part|charindex|strpos|locate)$/i, "substr(text, start, length) and instr(text, part)"],
  [/^nvl$/i, "coalesce(value, fallback)"],
  [/^(greatest|least)$/i, "max(a, b) or min(a, b)"],
  [/^(array_agg|listagg)$/i, "json_group_array(value) or group_concat(value, ', ')"],
  [/^(std(d?ev\w*)?|var(iance|_pop|_samp))$/i, "avg(x * x) - avg(x) * avg(x), a population's variance, and sqrt()"],
  [/^regexp/i, "LIKE or GLOB"],
];

export function adviseOnFunction(name: string): string | undefined {
  const instead = FUNCTIONS.find(([names]) => names.test(name))?.[1];
  return instead && `In SQLite, use ${instead}.`;
}

const GIVES_TEXT = /\b(strftime|date|datetime|time|substr|substring)\b/i;
/** Anything else, such as a minus sign, makes the call part of a larger operand. */
const BEFORE_OPERAND = /^(select|where|and|or|not|on|having|when|then|else|by|[(,])$/i;
const COMPARISON = /^(?:[=!<>](?: [=>])?|(?:not )?(?:in \(|between)) (\S+)(?!\S| \|)/i;

/**
 * Finds the likes of `strftime('%Y', day) = 2025`. SQLite sorts every text after every number and converts neither here,
 * so the comparison comes out the same for every row, with no error. Returns the operand, and why.
 */
export function findTextComparedWithNumber(
  sql: string,
  isNumericParameter: (name: string) => boolean = () => false,
): { operand: string; cause: string } | undefined {
  if (!GIVES_TEXT.test(sql)) return undefined;
  const words = [...tokens(sql)];
  const opened: number[] = [];
  for (const [index, word] of words.entries()) {
    if (word === "(") opened.push(index);
    if (word !== ")") continue;
    const start = opened.pop() ?? 0;
    const name = words[start - 1] ?? "";
    if (GIVES_TEXT.exec(name)?.[0] !== name || !BEFORE_OPERAND.test(words[start - 2] ?? "")) continue;
    const [, operand = ""] = COMPARISON.exec(words.slice(index + 1, index + 6).join(" ")) ?? [];
    if (/^\d+$/.test(operand) || (/^[:@$]/.test(operand) && isNumericParameter(operand.slice(1)))) {
      const cause =
        `${name}() gives text, which SQLite never finds equal to or less than a number such as ${operand}. ` +
        `Compare it with text, or write CAST(${name}(…) AS INTEGER).`;
      return { operand, cause };
    }
  }
  return undefined;
}
