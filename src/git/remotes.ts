import { withoutCredentials } from "../common/text.js";
import { git, nulSeparated } from "./run.js";

export async function readRemotes(repo: string): Promise<Map<string, string>> {
  const settings = await git(repo, ["config", "--local", "--null", "--get-regexp", "^remote\\..*\\.url$"], {
    answers: [1],
  });
  return new Map(
    nulSeparated(settings).map((setting) => {
      const [key = "", url = ""] = setting.split("\n");
      return [key.slice("remote.".length, -".url".length), url];
    }),
  );
}

/** A remote's address as a step holds it: without credentials, and null where there is no such remote. */
export function plannedAddress(remotes: Map<string, string>, name: string): string | null {
  const url = remotes.get(name);
  return url === undefined ? null : withoutCredentials(url);
}
