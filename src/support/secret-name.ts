/** The name of a member, variable, header, flag or query parameter whose value is a credential. */
export function isSecretName(name: string): boolean {
  const words = name.replace(/([a-z])([A-Z])/g, "$1_$2").toLowerCase();
  if (/(^|[_-])(progress|page|next|continuation|cursor|sync)[_-]token$/.test(words)) return false;
  return /pass(word|wd|phrase)$|(^|[_-])(secret|token|authorization|cookie|credentials?|apikey|(api|access|private|secret)[_-]key)$/.test(
    words,
  );
}
