import { basename, isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf, WopalError } from "../common/errors.js";
import { repositoryIdentity, type Source } from "../common/source.js";
import { withoutCredentials } from "../common/text.js";
import { digestOf } from "../host/files.js";
import { realPath } from "../host/paths.js";
import { parseRepositoryAddress } from "./address.js";
import { nameLike } from "./names.js";
import { expandPath, startsAtHome, typedSource } from "./paths.js";

export const STARTER = "builtin:starter";

const GITHUB_SHORTHAND = /^\w[\w-]*\/[\w.-]+\/?$/;
const URL_ADDRESS = /^(https?|ssh|git|git\+ssh):\/\/(?!-)([^/]*@)?(\w[\w.-]*|\[[\da-f:]+\])(:\d*)?\/[^@]*[^@/]\/*$/i;
const SCP_ADDRESS = /^(\w[\w.+-]*@)?\w[\w.-]+:(?![-:]|\/\/)[^@]+$/;

/** The address is never quoted: where it is malformed, a token in it cannot be told from the rest. */
function invalidSource(
  cause: string,
  next = `Write owner/repo, a git URL, a path that starts with ./ or ~/, or ${STARTER}.`,
): WopalError {
  return new WopalError("SOURCE_INVALID", { cause, next });
}

/** Reads a plain address: `owner/repo`, a git URL, a path (a relative one starts at `baseFolder`) or `builtin:starter`. */
export function parseSource(spec: string, baseFolder: string): Source {
  if (spec === STARTER) return { kind: "builtin", secretUrl: spec, url: spec, label: spec, lockName: spec };
  if (spec.startsWith("builtin:"))
    throw invalidSource("there is no such built-in source", `Did you mean "${STARTER}"?`);
  if (spec.startsWith("-")) throw invalidSource("a source cannot start with `-`");
  if (/^[\w+.-]*::/.test(spec))
    throw invalidSource("git's `transport::address` form can run a program, and is refused");
  if (/^file:\/\//i.test(spec)) return localSource(withoutCredentials(spec), pathOfUrl(spec), false);
  if (isAbsolute(spec)) return localSource(spec, expandPath(spec, baseFolder), false);
  if (/^[.~$]/.test(spec) || startsAtHome(spec)) return localSource(spec, expandPath(spec, baseFolder), true);
  return remoteSource(spec);
}

function pathOfUrl(url: string): string {
  try {
    return fileURLToPath(url);
  } catch (error) {
    throw invalidSource(
      `this is not a usable file: URL (${messageOf(error)})`,
      "Write file:///path, or just the path.",
    );
  }
}

function localSource(label: string, path: string, portable: boolean): Source {
  const url = realPath(path);
  return {
    kind: "path",
    secretUrl: url,
    url,
    label,
    lockName: portable ? label : `path:${digestOf(path).slice(0, 16)}`,
  };
}

function remoteSource(spec: string): Source {
  const secretUrl = GITHUB_SHORTHAND.test(spec) ? `https://github.com/${spec.replace(/(\.git)?\/?$/, "")}.git` : spec;
  if (/[\s\p{Cc}]/u.test(spec)) throw invalidSource("an address cannot hold a space or a control character");
  if (/[?#]/.test(spec))
    throw invalidSource(
      "an address cannot hold `?` or `#`",
      "Give a branch or tag by its own key, and percent-encode a password.",
    );
  if (!URL_ADDRESS.test(secretUrl) && !SCP_ADDRESS.test(secretUrl))
    throw invalidSource("this is not the address of a repository");
  const url = withoutCredentials(secretUrl);
  return { kind: "remote", secretUrl, url, label: withoutCredentials(spec), lockName: repositoryIdentity(url) };
}

/** An ontology's default name is its repository's name. */
export function defaultOntologyName(spec: string): string {
  return nameLike(basename(spec.replaceAll(":", "/"), ".git"), "ontology");
}

/** An ontology's keys for an address from the command line: the plain form, and the ref if the address has one. */
export function typedOntology(typed: string, folder: string, place: string): { source: string; ref?: string } {
  try {
    const { repository, ref } = parseRepositoryAddress(typed);
    const source = typedSource(repository, folder);
    parseSource(source, folder);
    return { source, ...(ref !== undefined && { ref }) };
  } catch (error) {
    if (!(error instanceof WopalError)) throw error;
    throw new WopalError(error.code, { place, cause: error.message, next: error.suggestion });
  }
}
