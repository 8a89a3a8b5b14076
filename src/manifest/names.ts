const MAX_NAME_BYTES = 128;

/** Why a text cannot name an ontology, type, space or skill, each of which becomes a folder or a git branch. */
export function nameFault(name: string): string | undefined {
  if (!/^[\p{L}\p{M}\p{N}._-]+$/u.test(name)) return `"${name}" is not a name: one holds only letters, digits and ._-`;
  if (/^[.-]/.test(name)) return "a name cannot start with `.` or `-`";
  if (/\.\.|\.$|\.lock$/.test(name)) return "git allows no `..` in a name, and no `.` or `.lock` at its end";
  if (name in Object.prototype) return `the name "${name}" is reserved`;
  if (Buffer.byteLength(name) > MAX_NAME_BYTES) return `a name has at most ${MAX_NAME_BYTES} bytes`;
  return undefined;
}

/** Turns a text into a valid name that is not one of `taken`. */
export function nameLike(text: string, fallback: string, taken: string[] = []): string {
  const cleaned = text.replace(/[^\p{L}\p{M}\p{N}_-]+/gu, "-").replace(/^-+|-+$/g, "");
  const name = [text, cleaned].find((candidate) => !nameFault(candidate)) ?? fallback;
  const inUse = new Set(taken.map(folded));
  let free = name;
  for (let count = 2; inUse.has(folded(free)); count++) free = `${name}-${count}`;
  return free;
}

/** The rules of `git check-ref-format`, and nothing that git could take for an option or a refspec. */
export function isRefName(ref: string): boolean {
  return !/^[-+/]|^@$|[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/\/|(^|\/)\.|\.lock(\/|$)|[./]$/u.test(ref);
}

/** Folds case and Unicode form, as macOS and Windows do when they compare file names. */
export function folded(text: string): string {
  return text.normalize("NFC").toLowerCase();
}
