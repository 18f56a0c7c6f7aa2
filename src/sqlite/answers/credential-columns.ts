// Which columns' values are never volunteered. A query that asks for them still gets them, unless they are hidden.
import { isSecretName, replaceCredentials } from "../../support/credentials.ts";
import { fold, type Token, unquote } from "../sql.ts";
import { words } from "./names.ts";
import type { Value } from "./reading.ts";

const SECRET_WORD =
  /pass(word|wd|phrase|code|hash)|pwd|secret(?!ar)|token|apikey|credential|cookie|(^| )(pw|pass|salt|t?otp|pin|cv[cv]|jwt|psk|mnemonic|(api|access|private|signing|encryption|session|license|auth) ?keys?|session ?id|(recovery|backup|auth|reset|verification) codes?)( |$)/;
/** The last word of a name such as `password_changed_at`, which is about a credential but is not one. */
const ABOUT_A_SECRET = / (at|on|date|time|count|type|status|expires|expiry|changed|enabled|required|used|rate|tokens)$/;
/** Columns that take their meaning from their table or their row, as in `settings(name, value)`. */
const GENERIC = /(^| )(value|val|data|content|payload)$/;
const PASSWORD_HASH = /^(\$(2[abxy]?|argon2\w*|scrypt|pbkdf2[\w-]*|[156y])\$|(pbkdf2|scrypt|argon2|bcrypt)\w*[$:])/;
const LOOKED_AT = 200;

function namesASecret(name: string): boolean {
  const spaced = words(name).join(" ");
  return isSecretName(name) || (SECRET_WORD.test(spaced) && !ABOUT_A_SECRET.test(spaced));
}

/** Whether a text is a credential, or has one in it, by its shape or its label. */
export function holdsCredential(text: string): boolean {
  return PASSWORD_HASH.test(text) || replaceCredentials(text, () => "") !== text;
}

/** Whether some SQL may read a credential: it names one, or reaches one of these withheld columns by name or by `*`. */
export function readsCredential(tokens: Token[], withheld: string[]): boolean {
  const names = new Set(withheld.map(fold));
  const isStar = (at: number): boolean =>
    /^(select|distinct|all|[,.]) \*$/i.test(`${tokens[at - 1]?.text} ${tokens[at]?.text}`);
  return tokens.some(
    ({ name, text }, at) => names.has(name) || namesASecret(unquote(text)) || (names.size > 0 && isStar(at)),
  );
}

/** For each column, whether it looks like a credential, from its name, its table's name and some of its values. */
export function findCredentialColumns(table: string, names: string[], columns: Value[][]): boolean[] {
  const texts = (values: Value[] = []): string[] => values.filter((value) => typeof value === "string");
  const spaced = names.map((name) => words(name).join(" "));
  const isSecretTable = namesASecret(table) || /(^| )sessions?$/.test(words(table).join(" "));
  const hasSecretRow = spaced.some(
    (name, index) => /(key|name|setting|option|property)$/.test(name) && texts(columns[index]).some(namesASecret),
  );
  return names.map((name, index) => {
    if (namesASecret(name)) return true;
    if (GENERIC.test(spaced[index] as string) && (isSecretTable || hasSecretRow)) return true;
    const values = texts(columns[index]).slice(0, LOOKED_AT);
    // A session's or a token's random id is often the credential itself.
    if (isSecretTable && /^(id|sid|key|hash|code)$/i.test(name) && values.length > 0) return true;
    return values.filter((text) => holdsCredential(text.slice(0, 1000))).length > values.length / 10;
  });
}
