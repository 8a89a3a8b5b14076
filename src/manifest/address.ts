import { WopalError } from "../common/errors.js";
import { isPathSource } from "./paths.js";

/** A place in a repository. */
export interface Location {
  ref?: string;
  folder?: string;
  /** `feature/x/skills/pdf`, from the address of a page. Only the source's refs tell where the ref ends. */
  refAndFolder?: string;
}

/** An address as people copy it, taken apart. */
export interface Address extends Location {
  /** The plain form, which `parseSource` reads and checks. An address that is plain already stays as it is. */
  repository: string;
  /** What follows `@`. */
  name?: string;
}

const OWNER_AND_NAME = "(?<repository>[^/]+/[^/]+)";
const PLACE = "(?<place>.+)";

/** The paths of the pages of each kind of host; the first match counts. The `view` of a file is `blob`, `blame` or `raw`. */
const PAGES = [
  { host: /^raw\.githubusercontent\.com$/, path: `${OWNER_AND_NAME}/${PLACE}` },
  {
    host: /^github\.|\.ghe\.com$/,
    path: `${OWNER_AND_NAME}/(?<view>tree|blob|blame|raw|commits?|releases/tag)/${PLACE}`,
  },
  { host: /^bitbucket\.org$/, path: `${OWNER_AND_NAME}/(?<view>src|raw|branch|commits)/${PLACE}` },
  // Gitea and Forgejo, on any host.
  { host: /./, path: `${OWNER_AND_NAME}/(?<view>src|raw)/(?:branch|tag|commit)/${PLACE}` },
  // GitLab, on any host: no group or project can be called `-`.
  { host: /./, path: `(?<repository>.+?)/-/(?:(?<view>tree|blob|blame|raw|commits?|tags)/${PLACE}|.*)` },
  { host: /^gitlab\.com$/, path: `(?<repository>[^/]+/.+?)/(?<view>tree|blob|raw)/${PLACE}` },
  // These have no groups within groups, so anything further is a page of the repository.
  { host: /^(bitbucket\.org|codeberg\.org|gitea\.com)$/, path: `${OWNER_AND_NAME}/.+` },
  { host: /^github\.com$/, path: `${OWNER_AND_NAME}/(?:issues|pulls?|releases|tags|branches|commits|actions)(?:/.*)?` },
  { host: /^github\.com$/, path: `${OWNER_AND_NAME}/(?<folder>.+)` },
].map(({ host, path }) => ({ host, path: new RegExp(`^${path}$`) }));

/** On another host, a query may be a credential, and is left for `parseSource` to refuse. */
const PUBLIC_HOST = /^(github\.com|gitlab\.com|bitbucket\.org|codeberg\.org|gitea\.com)$/;
/** A page that shows a change which the default branch need not have. */
const PROPOSAL = /^(?:[^/]+\/[^/]+\/(?:pulls?|pull-requests)|.+\/-\/merge_requests)\/\d+(?:\/|$)/;
const WEB_ADDRESS = /^(https?:\/\/(?:[^/]*@)?)([^/:@]+)(:\d*)?\/([^?]*?)\/*(?:\?(.*))?$/is;
const SHORTHAND = /^(\w[\w-]*\/[\w.-]+)(?:\/([^@#]*))?(?:[@#]|$)/;

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** A path that names a skill's or a repository's own Markdown file means its folder. */
function folderOf(path: string, isFile = false): string {
  const segments = path.split("/").filter((segment) => segment !== "" && segment !== ".");
  if (segments.includes("..") || /\p{Cc}/u.test(path)) {
    const cause = "the folder in an address cannot hold `..` or a control character";
    throw new WopalError("SOURCE_INVALID", { cause, next: "Write its path from the repository's root." });
  }
  return segments.slice(0, isFile || /^(SKILL|README)\.md$/.test(segments.at(-1) ?? "") ? -1 : undefined).join("/");
}

/** `at` is Bitbucket's: for a branch with a slash, it puts a commit in the path and the branch in the query. */
function locationOf(place: string, isFile: boolean, at: string | null): Location {
  const full = decoded(place).replace(/^refs\/(heads|tags)\//, "");
  const path = folderOf(full, isFile && full.includes("/"));
  const [first = "", ...rest] = path.split("/");
  const folder = rest.join("/") || undefined;
  if (first === "HEAD") return { folder };
  if (/^[0-9a-f]{40}$/.test(first)) return { ref: at ?? first, folder };
  return folder ? { refAndFolder: path } : { ref: first };
}

/** Reads what a browser shows. Gives nothing for an address that git takes as it is. */
function parsePage(url: string): Address | undefined {
  const [, start, fullHost = "", port = "", path = "", query] = WEB_ADDRESS.exec(url) ?? [];
  if (!start || (path.endsWith(".git") && query === undefined)) return undefined;
  const host = fullHost.toLowerCase().replace(/^www\./, "");
  if (host === "skills.sh") {
    const [owner, repository, name] = path.split("/");
    return repository ? { repository: `${owner}/${repository}`, name: name && decoded(name) } : undefined;
  }
  const page = PAGES.map((kind) => kind.host.test(host) && kind.path.exec(path)?.groups).find(Boolean) || undefined;
  if (!page && !(query !== undefined && PUBLIC_HOST.test(host))) return undefined;

  if (PROPOSAL.test(path) && !page?.place) {
    const cause = "this is the page of a pull request, which names no branch";
    throw new WopalError("SOURCE_INVALID", {
      cause,
      next: "Open its branch there, and copy the address of that page.",
    });
  }

  const { repository = path, view, place, folder } = page ?? {};
  const isRaw = host === "raw.githubusercontent.com";
  const isShorthand = isRaw || (host === "github.com" && !start.includes("@"));
  const at = new URLSearchParams(query).get("at");
  return {
    repository: isShorthand ? repository : `${start}${fullHost}${port}/${repository}`,
    ...(place && locationOf(place, isRaw || /^(blob|blame|raw)$/.test(view ?? ""), at)),
    ...(folder && { folder: folderOf(decoded(folder)) }),
  };
}

/** An `@` before the host, or in a folder of a path, is not the one before a name. */
function splitName(text: string): [rest: string, name?: string] {
  const pattern = SHORTHAND.test(text) ? /^([^@]+)@([^#]+)$/ : /^((?![a-z+]+:\/\/[^/]*$).*[/:].*)@([^/\\@:]+)$/i;
  const [, rest = text, name] = pattern.exec(text) ?? [];
  return isPathSource(text) && rest.endsWith("/") ? [text] : [rest, name];
}

function parseRemote(text: string): Address {
  const [, beforeFragment = "", fragment = ""] = /^([^#]*)#?(.*)$/s.exec(text) ?? [];
  const [, anchor = "", nameInFragment] = /^([^@]*)(?:@([^@]+))?$/.exec(fragment) ?? [];
  const [rest, nameInPath] = splitName(beforeFragment);
  const [, shorthand, folder] = SHORTHAND.exec(rest) ?? [];
  const page = shorthand ? undefined : parsePage(rest);
  // `#` names a ref, as it does for npm, except where a browser has added it to a page's address.
  const ref = (!page && anchor !== "readme" && decoded(anchor)) || undefined;
  const address =
    page ?? (shorthand && folder ? { repository: shorthand, folder: folderOf(folder) } : { repository: rest });
  return { ref, ...address, name: nameInFragment ?? nameInPath ?? page?.name };
}

/** Takes apart an address from a manifest, a command line, a browser or another tool's manual. It uses no network. */
export function parseAddress(text: string): Address {
  if (isPathSource(text)) {
    // A folder's name may hold `#` and `?`.
    const [repository, name] = splitName(text);
    return { repository, name };
  }
  // A `#` in a password is no fragment, and `parseSource` refuses it without quoting it.
  if (/^[\w+]+:\/\/[^/]*#|#[^@]*@.*[/:]/.test(text)) return { repository: text };
  return parseRemote(
    text
      .replace(/^git\+(?=https?:)/i, "")
      .replace(/^(?:www\.)?github\.com\/(?=[^/]+\/[^/?]+\/?$)/i, "")
      .replace(/^(?=\w[\w-]*(\.[\w-]+)+\/[^/]+\/[^/])/, "https://"),
  );
}

/** The address of a whole repository, such as an ontology. In a path, `@` is then a letter like any other. */
export function parseRepositoryAddress(text: string): { repository: string; ref?: string } {
  if (isPathSource(text)) return { repository: text };
  const { repository, ref, refAndFolder, folder, name } = parseAddress(text);
  if (!folder && name === undefined) return { repository, ref: ref ?? refAndFolder };
  throw new WopalError("SOURCE_INVALID", {
    cause: `this names ${folder ? "a folder of a repository" : "a skill"}, and a whole repository is needed here`,
    next: `Leave out the ${folder ? "folder" : "skill's name"}. A branch, tag or commit follows \`#\`.`,
  });
}

/** Splits `refAndFolder` after the longest of these refs that it starts with, else after its first segment. */
export function splitLocation(
  { ref, folder = "", refAndFolder }: Location,
  refs: string[],
): { ref?: string; folder: string } {
  if (refAndFolder === undefined) return { ref, folder };
  const matches = (ref === undefined ? refs : [ref]).filter((name) => `${refAndFolder}/`.startsWith(`${name}/`));
  const [found = refAndFolder.split("/")[0] as string] = matches.sort((a, b) => b.length - a.length);
  return { ref: found, folder: refAndFolder.slice(found.length + 1) };
}

/** A location with the ref that a key or a flag gives beside the address. */
export function withRef({ ref, folder, refAndFolder }: Location, given: string | undefined): Location {
  if (given === undefined) return { ref, folder, refAndFolder };
  const own = splitLocation({ ref, folder, refAndFolder }, [given]);
  if (own.ref === undefined || own.ref === given) return { ref: given, folder: own.folder || undefined };
  throw new WopalError("USAGE", {
    cause: `the address names the ref "${own.ref}" already, which is not "${given}"`,
    next: "Keep one of the two.",
  });
}
