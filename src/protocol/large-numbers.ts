// JSON.parse rounds a whole number above 2^53: 9007199254740993 becomes 9007199254740992. As a request's id or a
// record's, that names something else. So the rare message with such a number is parsed a second time.
import { endOfString } from "./weight.ts";

/** Parses valid JSON with each whole number that would be rounded as a string. Gives nothing if there is none. */
export function parseKeepingDigits(json: string, isMostlyText?: boolean): unknown {
  // Sixteen digits that are no fraction. Spelling the first ones out lets V8 skip ahead, which is seven times as fast.
  // The loop below jumps over strings, so for a long text it is quicker still.
  if (!isMostlyText && !/[^\d.]\d\d\d\d\d\d\d\d{9}/.test(json)) return undefined;
  const pattern = /"|[\d.eE+-]{16}[\d.eE+-]*/g;
  let quoted = "";
  let copied = 0;
  for (let match = pattern.exec(json); match; match = pattern.exec(json)) {
    const digits = match[0].replace(/\.0*$/, "");
    if (digits === '"') pattern.lastIndex = endOfString(json, match.index) + 1;
    else if (!/[.eE]/.test(digits) && `${+digits}` !== digits) {
      quoted += `${json.slice(copied, match.index)}"${digits}"`;
      copied = pattern.lastIndex;
    }
  }
  return copied ? JSON.parse(quoted + json.slice(copied)) : undefined;
}

/** Compares the two parses, and gives the path of the first number that was rounded. A `_meta` is not looked at. */
export function findRounded(value: unknown, exact: unknown): string[] | undefined {
  if (typeof exact !== "object") return exact === undefined || exact === value ? undefined : [];
  for (const key in exact) {
    const path = key !== "_meta" && findRounded((value as never)[key], (exact as never)[key]);
    if (path) return [key, ...path];
  }
  return undefined;
}
