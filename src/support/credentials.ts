// How a credential is recognised, for the audit log, recordings and reports alike.

/** The name of a member, variable, header, flag or query parameter whose value is a credential. */
export function isSecretName(name: string): boolean {
  const words = name.replace(/([a-z])([A-Z])/g, "$1_$2").toLowerCase();
  if (/(^|[_-])(progress|page|next|continuation|cursor|sync)[_-]?token$/.test(words)) return false;
  return /(pass(word|wd|phrase)|secret|token|apikey)$|(^|[_-])(authorization|cookie|credentials?|(api|access|private|secret)[_-]key)$/.test(
    words,
  );
}

/** Each ends with its credential, in a group that is named for it. A word may follow an escaped line break. */
const SHAPED = new RegExp(
  [
    /(?<privateKey>-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w\s+/=\\]*(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?)/,
    /:\/\/[^\s/:@"]*:(?<password>[^\s/"]+)(?=@)/,
    /:\/\/(?![a-z.]+@)(?<user>[\w.~%-]+)(?=@)/,
    /\b(?:[Bb]earer|BEARER) +(?![Aa]uth|credential|resource_metadata)(?<bearer>[\w.~+/=-]{8,})/,
    /\b(?:[Bb]asic|BASIC) +(?=.[a-z]{0,20}[A-Z\d])(?<basic>[A-Za-z\d+/=]{8,})/,
    /(?<![\w-](?<!\\n))(?<jwt>eyJ[\w-]{8,}\.[\w.-]*)/,
    /(?<![\w-](?<!\\n))(?<token>(?:bw_|sk-(?=[\w-]*\d)|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|ya29\.)[\w-]{20,}|AIza[\w-]{35}(?![\w+/=-])|(?:npm|hf)_[A-Za-z\d]{30,}|A[KS]IA[A-Z\d]{16}\b)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/** A name that may be a credential's, up to where its value starts: in JSON, a query, a shell, SQL or YAML. */
const LABEL =
  /(?:pass(?:word|wd|phrase)|secret|token|key|authorization|cookie|credentials?|sig|signature)(?<=([\w-]{1,64}))(?:\\*["'])?(?:\s{0,8}[:=]\s{0,8}(\\*["'])|(=)|: )(?:(?:bearer|basic) )?/gi;
const BARE_VALUE = /[^\s&"'\\<>]*/y;

/** The text from `start` to the quote that closes it, or to the end. */
function quotedAt(text: string, start: number, quote: string): string {
  let end = text.indexOf(quote, start);
  while (end > 0 && text[end - 1] === "\\" && text[end - 2] !== "\\") end = text.indexOf(quote, end + 1);
  return text.slice(start, end < 0 ? undefined : end);
}

function labelledValue(text: string, { 0: label, 1: name = "", 2: quote, 3: equals, index }: RegExpExecArray): string {
  const start = index + label.length;
  if (!isSecretName(name)) {
    // "key" is a common word, so it counts only in a query, or before what looks like one.
    const [before, after] = [text.slice(Math.max(0, start - name.length - 2), start), text.slice(start, start + 64)];
    const isKey = /^[?&](key|sig|[\w-]*signature)=$/i.test(before) || /^(?=\w*\d)\w{16}/.test(after);
    if (!equals || !isKey || /token$/i.test(name)) return "";
  }
  if (quote) return quotedAt(text, start, quote);
  BARE_VALUE.lastIndex = start;
  const value = BARE_VALUE.exec(text)?.[0] ?? "";
  // After a colon there is usually prose, as in "token: where to resume".
  return equals || (value.length >= 8 && /\d/.test(value)) ? value : "";
}

export type Hide = (name: string, credential: string) => string;
export type Plain = (part: string) => string;

/** Cuts the text at each credential that `find` sees in or after a match. An empty value is none. */
export function cutAt(
  text: string,
  pattern: RegExp,
  find: (match: RegExpExecArray) => { start: number; name: string; value: string },
  hide: Hide,
  plain: Plain,
): string {
  let [result, done] = ["", 0];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const { start, name, value } = find(match);
    if (value === "") continue;
    result += plain(text.slice(done, start)) + hide(name, value);
    pattern.lastIndex = done = start + value.length;
  }
  return result + plain(text.slice(done));
}

/** Replaces the credentials that give themselves away, by their shape or their label. `plain` rewrites the rest. */
export function replaceCredentials(text: string, hide: Hide, plain: Plain = (part) => part): string {
  if (text.length < 6) return plain(text);
  const shaped = (match: RegExpExecArray) => {
    const [name = "", value = ""] = Object.entries(match.groups ?? {}).find(([, found]) => found) ?? [];
    return { start: match.index + match[0].length - value.length, name, value };
  };
  const labelled = (match: RegExpExecArray) => ({
    start: match.index + match[0].length,
    name: match[1] ?? "",
    value: labelledValue(text, match),
  });
  return cutAt(text, LABEL, labelled, hide, (part) => cutAt(part, SHAPED, shaped, hide, plain));
}
