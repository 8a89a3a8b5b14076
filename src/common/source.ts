import { withoutCredentials } from "./text.js";

interface HostedRepository {
  host: string;
  /** Such as `acme/ontology`. */
  path: string;
}

/** Reads an https, ssh, git or scp-style address. A local path or a `file:` URL is not hosted. */
export function hostedRepository(url: string): HostedRepository | undefined {
  const match =
    /^(?!file:)[a-z][a-z0-9+]*:\/\/(?:[^/]*@)?([^/:]+)(?::\d*)?\/(.+)$/i.exec(url) ??
    /^(?:[^/@:]+@)?([^/\\:]{2,}):(?!\/\/)(.+)$/.exec(url);
  if (!match?.[1] || !match[2]) return undefined;
  return { host: match[1].toLowerCase(), path: match[2].replace(/^\/+|(\.git)?\/*$/g, "") };
}

/** One spelling for all the addresses of a repository. It holds no credential. */
export function repositoryIdentity(url: string): string {
  const hosted = hostedRepository(url);
  if (hosted) return `${hosted.host}/${hosted.path}`;
  return withoutCredentials(url).replace(/^file:\/\/|\/*(\.git)?\/*$/g, "");
}

export function sameRepository(a: string, b: string): boolean {
  return repositoryIdentity(a) === repositoryIdentity(b);
}

export interface Source {
  kind: "builtin" | "remote" | "path";
  /** What git is given. It may hold a credential, so it is never shown or stored. */
  secretUrl: string;
  /** The address without credentials; an absolute path for a local source. */
  url: string;
  /** As the manifest spells it, without credentials. */
  label: string;
  /** How the lock names it: the same on every machine, with no credential and no machine path. */
  lockName: string;
}
