import { readFile } from "node:fs/promises";
import type { ParseError } from "jsonc-parser";
import { type ApiKey, apiKeys } from "./keys.ts";

export const KEY_FILE_VERSION = 1;

/** The text of a small file, whichever editor or shell saved it. */
export async function readText(file: string): Promise<string> {
  const { legacyHookDecode } = await import("@exodus/bytes/encoding-lite.js");
  try {
    return legacyHookDecode(await readFile(file));
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    throw new Error(`${file} ${code === "ENOENT" ? "does not exist" : `cannot be read (${code})`}.`, { cause });
  }
}

export async function parseKeyFile(text: string, file: string): Promise<ApiKey[]> {
  const { parse, printParseErrorCode } = await import("jsonc-parser");
  const errors: ParseError[] = [];
  const content = parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split("\n").length;
    throw new Error(`${file}:${line}: This is not valid JSON (${printParseErrorCode(errors[0].error)}).`);
  }
  if (content?.version !== KEY_FILE_VERSION || !Array.isArray(content.keys)) {
    throw new Error(
      `${file}: A key file looks like {"version": ${KEY_FILE_VERSION}, "keys": […]}. barewire key makes one.`,
    );
  }
  try {
    apiKeys(content.keys);
  } catch (cause) {
    throw new Error(`${file}: ${(cause as Error).message}`, { cause });
  }
  return content.keys;
}

/** The keys in a file that `barewire key` wrote. */
export async function readKeys(file: string): Promise<ApiKey[]> {
  return parseKeyFile(await readText(file), file);
}
